//! The string formats that Rust types produce.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use email_address::{EmailAddress, Options};
use regex::Regex;
use uuid::fmt::Hyphenated;

use super::rules::Unusable;

#[derive(Clone, Copy, Debug)]
pub(in crate::schema) struct Format {
    pub(in crate::schema) name: &'static str,
    pub(in crate::schema) example: &'static str,
    pub(super) allows: fn(&str) -> bool,
}

/// The standard's other formats.
const GENERAL: [&str; 10] = [
    "hostname",
    "idn-email",
    "idn-hostname",
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "uri-reference",
    "uri-template",
];

const FORMATS: [Format; 11] = [
    Format::new("date", "2000-01-01", |text| day(text).is_some()),
    Format::new("time", "12:00:00Z", |text| Time::parse(text).is_some_and(|time| time.is_full())),
    Format::new("date-time", "2000-01-01T12:00:00Z", |text| {
        moment(text).is_some_and(|(_, time)| time.is_full())
    }),
    // schemars' names for times without a zone. Their parsers do without the seconds.
    Format::new("partial-time", "12:00:00", |text| Time::parse(text).is_some()),
    Format::new("partial-date-time", "2000-01-01T12:00:00", |text| {
        moment(&text.replacen(' ', "T", 1)).is_some()
    }),
    Format::new("duration", "PT1S", |text| DURATION.is_match(text)),
    Format::new("email", "name@example.com", is_email),
    Format::new("ipv4", "192.0.2.1", |text| text.parse::<Ipv4Addr>().is_ok()),
    Format::new("ipv6", "2001:db8::1", |text| text.parse::<Ipv6Addr>().is_ok()),
    Format::new("uri", "https://example.com/", |text| fluent_uri::Uri::parse(text).is_ok()),
    Format::new("uuid", "67e55044-10b1-426f-9247-bb680e5fe0c8", |text| {
        text.parse::<Hyphenated>().is_ok()
    }),
];

impl Format {
    const fn new(name: &'static str, example: &'static str, allows: fn(&str) -> bool) -> Self {
        Self { name, example, allows }
    }

    /// `None` for a name that the standard lacks, which is only a note.
    pub(super) fn named(name: &str) -> Result<Option<Self>, Unusable> {
        let known = FORMATS.into_iter().find(|format| format.name == name);
        if GENERAL.contains(&name) { Err(Unusable) } else { Ok(known) }
    }

    /// The same text for every spelling of one value, where there are several.
    pub(in crate::schema) fn meaning(self, text: &str) -> Option<String> {
        let (day, time) = match self.name {
            "uuid" => return Some(text.to_lowercase()),
            "ipv6" => return Some(text.parse::<Ipv6Addr>().ok()?.to_string()),
            "time" | "partial-time" => (0, Time::parse(text)?),
            "date-time" | "partial-date-time" => moment(text)?,
            _ => return None,
        };
        Some(format!("{}:{}", day * 24 * 60 + time.minute_in_utc(), time.second.unwrap_or(0.0)))
    }
}

/// The library holds a domain only to the rules of a message's header, which allow `a=b`.
fn is_email(text: &str) -> bool {
    let address = EmailAddress::parse_with_options(text, Options::default().without_display_text());
    address.is_ok_and(|address| {
        match address.domain().strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(ip) if let Some(ip) = ip.strip_prefix("IPv6:") => ip.parse::<Ipv6Addr>().is_ok(),
            Some(ip) => ip.parse::<Ipv4Addr>().is_ok(),
            None => {
                address.domain().chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
            }
        }
    })
}

/// RFC 3339, appendix A.
static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    let (date, time) =
        (r"\d+D|\d+M(\d+D)?|\d+Y(\d+M(\d+D)?)?", r"T(\d+S|\d+M(\d+S)?|\d+H(\d+M(\d+S)?)?)");
    Regex::new(&format!(r"(?-u)^P(({date})({time})?|{time}|\d+W)$")).expect("it is valid")
});

/// The numbers in `text`, if it has a digit wherever `form` has a 0, and else the same bytes.
fn numbers<const N: usize>(text: &str, form: &str) -> Option<[i64; N]> {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    (text.len() == form.len() && text.bytes().zip(form.bytes()).all(fits)).then_some(())?;
    let mut numbers = text.split(['-', ':']).flat_map(str::parse);
    Some(std::array::from_fn(|_| numbers.next().unwrap_or_default()))
}

/// How many days a date is after a fixed one.
fn day(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, "0000-00-00")?;
    // Years that start in March have their leap day last.
    let start_of = |month: i64| {
        let (year, month) = (year + 400 - i64::from(month < 3), (month + 9) % 12);
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5
    };
    let is_real =
        (1..=12).contains(&month) && (1..=start_of(month + 1) - start_of(month)).contains(&day);
    is_real.then(|| start_of(month) + day)
}

fn moment(text: &str) -> Option<(i64, Time)> {
    let (date, time) = text.split_once(['T', 't'])?;
    day(date).zip(Time::parse(time))
}

struct Time {
    minute: i64,
    second: Option<f64>,
    /// In minutes.
    offset: Option<i64>,
}

impl Time {
    fn parse(text: &str) -> Option<Self> {
        let minutes = |text| {
            let [hour, minute] = numbers(text, "00:00")?;
            (hour < 24 && minute < 60).then_some(hour * 60 + minute)
        };
        let (clock, zone) = text.split_at(text.find(['Z', 'z', '+', '-']).unwrap_or(text.len()));
        let offset = match zone.split_at_checked(1) {
            None => None,
            Some(("Z" | "z", "")) => Some(0),
            Some(("+", ahead)) => Some(minutes(ahead)?),
            Some(("-", behind)) => Some(-minutes(behind)?),
            Some(_) => return None,
        };
        let (minute, rest) = clock.split_at_checked(5)?;
        let second = if rest.is_empty() { None } else { Some(Self::second(rest)?) };
        Some(Self { minute: minutes(minute)?, second, offset })
    }

    fn second(text: &str) -> Option<f64> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let [second] = numbers(whole, ":00")?;
        let is_digits = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
        // Nanoseconds are all that clocks keep, and more digits could round up to a whole second.
        (second <= 60 && is_digits).then(|| format!("{second}.{fraction:.9}").parse().ok())?
    }

    fn minute_in_utc(&self) -> i64 {
        self.minute - self.offset.unwrap_or(0)
    }

    /// RFC 3339 wants seconds and a zone, and has leap seconds only at the end of a day.
    fn is_full(&self) -> bool {
        let may_leap = (self.minute_in_utc() + 1) % (24 * 60) == 0;
        self.offset.is_some() && self.second.is_some_and(|second| second < 60.0 || may_leap)
    }
}
