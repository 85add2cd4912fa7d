use runtime::{input, tool};

#[input]
enum Unit {
    Celsius,
    Custom(String),
}

#[input]
struct Page {
    #[arg(default = 0, min = 1)]
    number: u8,
}

#[input]
struct Boxed<T> {
    #[arg(default = 0)]
    value: T,
}

const DAYS: u8 = 9;
const PAUSE: std::time::Duration = std::time::Duration::ZERO;

/// Get the weather.
#[tool]
async fn weather(
    #[arg(undocumented, default = "3")] _wrong_type: u8,
    #[arg(undocumented, default = DAYS, max = 7)] _out_of_bounds: u8,
    #[arg(undocumented, default = Unit::Kelvin)] _no_such_variant: Unit,
    #[arg(undocumented, default = Unit::Custom)] _variant_with_data: Unit,
    #[arg(undocumented, default = PAUSE)] _unfit_constant: u64,
    #[arg(undocumented, default)] _no_default: Unit,
) {
}

fn main() {}
