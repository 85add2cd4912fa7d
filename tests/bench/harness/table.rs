//! The results as Markdown and as a chart.

use std::collections::BTreeMap;

const CLIENTS: [&str; 6] = ["ours", "floor", "genai", "misanthropic", "rig", "rmcp"];

/// The most that our figure may be.
#[derive(Clone, Copy)]
pub enum Goal {
    /// This share of the best peer's.
    BestPeer(f64),
    /// This share of one client's.
    Client(&'static str, f64),
    Value(f64),
}

pub struct Row {
    pub label: String,
    pub goals: Vec<Goal>,
    pub figures: BTreeMap<&'static str, f64>,
}

impl Row {
    fn share_of_best_peer(&self) -> Option<f64> {
        let peers = self.figures.iter().filter(|(client, _)| !["ours", "floor"].contains(client));
        Some(self.figures.get("ours")? / peers.map(|(_, figure)| *figure).reduce(f64::min)?)
    }

    fn verdict(&self, goal: Goal) -> Option<String> {
        let ours = *self.figures.get("ours")?;
        let (reached, most, text) = match goal {
            Goal::BestPeer(most) => {
                let share = self.share_of_best_peer()?;
                (share, most, format!("{share:.2}× best peer, goal {most}×"))
            }
            Goal::Client(client, most) => {
                let share = ours / self.figures.get(client)?;
                (share, most, format!("{share:.2}× {client}, goal {most}×"))
            }
            Goal::Value(most) => (ours, most, format!("goal {}", figure(most))),
        };
        Some(format!("{text}: {}", if reached <= most { "met" } else { "**missed**" }))
    }

    pub fn markdown(&self) -> String {
        let figures =
            CLIENTS.map(|client| self.figures.get(client).copied().map(figure).unwrap_or_default());
        let mut notes: Vec<_> = self.goals.iter().filter_map(|goal| self.verdict(*goal)).collect();
        if self.goals.is_empty() {
            notes.extend(self.share_of_best_peer().map(|share| format!("{share:.2}× best peer")));
        }
        format!("| {} | {} | {} |\n", self.label, figures.join(" | "), notes.join("; "))
    }
}

pub fn heading() -> String {
    format!("| Work | {} | |\n|---|{}---|\n", CLIENTS.join(" | "), "--:|".repeat(CLIENTS.len()))
}

fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// A bar per row that has a goal and a peer: our figure as a share of the best peer's.
pub fn chart(rows: &[Row]) -> String {
    const LEFT: f64 = 400.0;
    const UNIT: f64 = 280.0;
    let with_goals = rows.iter().filter(|row| !row.goals.is_empty());
    let bars: Vec<_> =
        with_goals.filter_map(|row| Some((&row.label, row.share_of_best_peer()?))).collect();
    let (height, peer) = (70 + 28 * bars.len(), LEFT + UNIT);
    let width = LEFT + 70.0 + UNIT * bars.iter().map(|(_, share)| *share).fold(1.0, f64::max);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height}" width="{width:.0}" font-family="sans-serif" font-size="13" fill="#1f2933">
<rect width="100%" height="100%" rx="8" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">tool-runtime as a share of the best peer; shorter is better</text>
<line x1="{peer}" x2="{peer}" y1="46" y2="{}" stroke="#7b8794" stroke-dasharray="4"/>
<text x="{peer}" y="40" text-anchor="middle" fill="#616e7c">best peer</text>
"##,
        height - 12
    );
    for (index, (label, share)) in bars.into_iter().enumerate() {
        let (top, length) = (52 + 28 * index, share * UNIT);
        let (baseline, end, colour) =
            (top + 14, LEFT + length + 6.0, if share <= 1.0 { "#2f7ed8" } else { "#d9822b" });
        svg += &format!(
            r#"<text x="{}" y="{baseline}" text-anchor="end">{label}</text><rect x="{LEFT}" y="{top}" width="{length:.0}" height="19" rx="2" fill="{colour}"/><text x="{end:.0}" y="{baseline}">{share:.2}×</text>"#,
            LEFT - 10.0
        );
        svg.push('\n');
    }
    svg + "</svg>\n"
}
