use runtime::tool;

/// Get the weather.
#[tool(name = "get weather")]
async fn spaced() {}

/// Get the weather.
#[tool]
async fn météo() {}

/// Get the weather.
#[tool]
async fn get_the_weather_for_a_city_on_a_given_day_in_the_units_of_the_user() {}

/// Get the weather.
#[tool]
async fn renamed(#[arg(undocumented, rename = "city[0]")] _city: String) {}

/// Get the weather.
#[tool]
async fn long(
    /// Where.
    _the_name_of_the_city_in_english_or_else_in_the_language_of_the_user: String,
) {
}

fn main() {}
