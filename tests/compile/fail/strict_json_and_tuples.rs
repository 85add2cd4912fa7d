use runtime::{Value, input, tool, toolset};

#[input]
enum Shape {
    Point(u8, u8),
}

struct Canvas<T>(T);

#[toolset]
impl<T> Canvas<T> {
    /// Draw.
    #[tool]
    async fn draw(
        &self,
        #[arg(undocumented)] _style: Option<Value>,
        #[arg(undocumented)] _path: Vec<(u8, u8)>,
        #[arg(undocumented)] _shape: Shape,
    ) {
    }
}

fn main() {}
