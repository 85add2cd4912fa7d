//! An X11 display as a `Desktop`, through the programs `xdotool`, `xmodmap` and `import`.

use std::time::Duration;

use tokio::process::Command;
use tool_runtime::builtin::{Action, Button, Desktop, Direction, Point, Region};
use tool_runtime::{Image, ToolError};

/// Larger screens are scaled down to fit this.
const LARGEST: (u32, u32) = (1280, 800);
/// Time for a window to catch up with its input.
const SETTLE: Duration = Duration::from_millis(500);
/// Marks the spare keys that have been given a character.
const BORROWED: &str = "VoidSymbol";
/// X11 names depend on letter case, and models' do not.
const KEY_NAMES: &str = "BackSpace Delete Down End Escape Home Insert Left Page_Down Page_Up \
                         Return Right Tab Up space F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

pub(crate) struct X11 {
    display: String,
    size: (u32, u32),
    /// Real pixels to one of the model's.
    scale: f64,
}

impl X11 {
    pub(crate) async fn connect(display: String) -> Result<Self, ToolError> {
        let unmeasured = Self { display, size: LARGEST, scale: 1.0 };
        let [width, height] = numbers(&unmeasured.xdotool("getdisplaygeometry").await?)?;
        let scale = (width / f64::from(LARGEST.0)).max(height / f64::from(LARGEST.1)).max(1.0);
        Ok(Self { size: ((width / scale) as u32, (height / scale) as u32), scale, ..unmeasured })
    }

    fn real(&self, pixels: u32) -> u32 {
        (f64::from(pixels) * self.scale).round() as u32
    }

    fn move_to(&self, point: Option<Point>) -> String {
        let command = |Point { x, y }| format!("mousemove {} {}", self.real(x), self.real(y));
        point.map(command).unwrap_or_default()
    }

    /// xdotool lends a key to a character that the keyboard lacks, but takes it back so soon that a
    /// busy window loses the character. So such characters get spare keys that they keep.
    async fn type_text(&self, mut text: &str) -> Result<(), ToolError> {
        let map = String::from_utf8(self.run(Command::new("xmodmap").arg("-pke")).await?)?;
        let is_spare = |line: &&str| line.trim_end().ends_with('=') || line.contains(BORROWED);
        let spare = map.lines().filter(is_spare).filter_map(|line| line.split('=').next());
        let spare: Vec<_> = spare.collect();
        while !text.is_empty() {
            let mut lacking = text.char_indices().filter(|(_, character)| !character.is_ascii());
            let mut bind = Command::new("xmodmap");
            for (key, (_, character)) in spare.iter().zip(&mut lacking) {
                let name = format!("U{:04X}", u32::from(character));
                bind.args(["-e", &format!("{key}= {name} {name} {BORROWED}")]);
            }
            let (piece, rest) = text.split_at(lacking.next().map_or(text.len(), |(at, _)| at));
            if piece.is_empty() {
                return Err(ToolError::new("The keyboard has no spare key for non-ASCII text."));
            }
            if !piece.is_ascii() {
                tokio::time::sleep(SETTLE).await;
                self.run(&mut bind).await?;
            }
            self.run(Command::new("xdotool").args(["type", "--", piece])).await?;
            text = rest;
        }
        Ok(())
    }

    async fn xdotool(&self, script: &str) -> Result<String, ToolError> {
        Ok(String::from_utf8(
            self.run(Command::new("xdotool").args(script.split_whitespace())).await?,
        )?)
    }

    /// A cancelled call leaves the program to finish, so that it releases the keys it holds.
    async fn run(&self, command: &mut Command) -> Result<Vec<u8>, ToolError> {
        let program = command.as_std().get_program().display().to_string();
        let failed = |cause: &str| ToolError::new(format!("`{program}` failed: {}", cause.trim()));
        let command = command.env("DISPLAY", &self.display).env("LC_ALL", "C.UTF-8");
        let output = command.output().await.map_err(|error| failed(&error.to_string()))?;
        // xdotool only warns of a key that it does not know.
        if !output.status.success() || !output.stderr.is_empty() {
            return Err(failed(&String::from_utf8_lossy(&output.stderr)));
        }
        Ok(output.stdout)
    }
}

impl Desktop for X11 {
    fn size(&self) -> (u32, u32) {
        self.size
    }

    async fn screenshot(&self, region: Option<Region>) -> Result<Image, ToolError> {
        tokio::time::sleep(SETTLE).await;
        let mut import = Command::new("import");
        import.args(["-silent", "-window", "root"]);
        if let Some(Region { corner, width, height }) = region {
            let [width, height, x, y] = [width, height, corner.x, corner.y].map(|it| self.real(it));
            import.args(["-crop", &format!("{width}x{height}+{x}+{y}"), "+repage"]);
        }
        import.args(["-resize", &format!("{}x{}", self.size.0, self.size.1), "png24:-"]);
        Ok(Image::new(self.run(&mut import).await?)?)
    }

    async fn cursor_position(&self) -> Result<Point, ToolError> {
        let [x, y] = numbers(&self.xdotool("getmouselocation").await?)?;
        Ok(Point { x: (x / self.scale).round() as u32, y: (y / self.scale).round() as u32 })
    }

    async fn perform(&self, action: Action) -> Result<(), ToolError> {
        let (script, holding) = match action {
            Action::Type(text) => return self.type_text(&text).await,
            Action::Move(to) => (self.move_to(Some(to)), None),
            Action::MouseDown => ("mousedown 1".into(), None),
            Action::MouseUp => ("mouseup 1".into(), None),
            Action::Click { button, count, at, holding } => {
                let button = match button {
                    Button::Left => 1,
                    Button::Middle => 2,
                    Button::Right => 3,
                };
                (format!("{} click --repeat {count} {button}", self.move_to(at)), holding)
            }
            Action::Drag { from, to, holding } => {
                let (from, to) = (self.move_to(Some(from)), self.move_to(Some(to)));
                (format!("{from} mousedown 1 {to} mouseup 1"), holding)
            }
            Action::Scroll { amount: 0, .. } => return Ok(()),
            Action::Scroll { direction, amount, at, holding } => {
                let button = match direction {
                    Direction::Up => 4,
                    Direction::Down => 5,
                    Direction::Left => 6,
                    Direction::Right => 7,
                };
                let at = self.move_to(at);
                (format!("{at} click --repeat {amount} --delay 20 {button}"), holding)
            }
            Action::Key { keys, repeat } => {
                (format!("key --repeat {repeat} {}", key_names(&keys)?), None)
            }
            Action::HoldKey { keys, duration } => {
                (format!("sleep {}", duration.as_secs_f64()), Some(keys))
            }
        };
        let script = match holding.as_deref().map(key_names).transpose()? {
            Some(keys) => format!("keydown {keys} {script} keyup {keys}"),
            None => script,
        };
        self.xdotool(&script).await.map(drop)
    }
}

/// A model's key combination as one word that xdotool cannot take for an option or a command.
fn key_names(keys: &str) -> Result<String, ToolError> {
    let name = |key: &str| {
        let key = match key.trim().to_lowercase().as_str() {
            "enter" => "Return".into(),
            "esc" => "Escape".into(),
            _ => key.trim().to_owned(),
        };
        let known = KEY_NAMES.split_whitespace().find(|name| name.eq_ignore_ascii_case(&key));
        match key.chars().collect::<Vec<_>>()[..] {
            [one] if one.is_ascii_punctuation() => Ok(format!("{:#x}", u32::from(one))),
            // In `ctrl+S` the capital would add shift.
            [one] if keys.contains('+') => Ok(one.to_lowercase().to_string()),
            [_, ..] if key.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                Ok(known.map_or(key, str::to_owned))
            }
            _ => Err(ToolError::new(format!("`{key}` is not a key. For `+`, write `plus`."))),
        }
    };
    // The final `+` is ignored, and keeps a key called `exec` from being xdotool's command.
    Ok(keys.split('+').map(name).collect::<Result<Vec<_>, _>>()?.join("+") + "+")
}

/// The first two numbers in xdotool's output.
fn numbers(text: &str) -> Result<[f64; 2], ToolError> {
    let mut found = text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
    let pair = found.next().zip(found.next());
    pair.map(Into::into).ok_or_else(|| ToolError::new(format!("xdotool said `{text}`")))
}
