//! Opening a window and drawing in it, so that the games look alike. Nothing here knows of entities.

use macroquad::prelude::*;
use std::time::Duration;

/// Behind everything.
pub const BACKGROUND: Color = Color::from_hex(0x15182b);
/// Boards and cards.
pub const PANEL: Color = Color::from_hex(0x212641);
/// Walls and buttons.
pub const RAISED: Color = Color::from_hex(0x39416b);
/// Text that matters.
pub const BRIGHT: Color = Color::from_hex(0xf4f5fc);
/// Other text.
pub const MUTED: Color = Color::from_hex(0xa3abd1);
/// The colours of pieces, boxes and bodies.
pub const COLOURS: [Color; 6] = [
    Color::from_hex(0xf2506e),
    Color::from_hex(0xff9440),
    Color::from_hex(0xffd447),
    Color::from_hex(0x45d68f),
    Color::from_hex(0x42b0ff),
    Color::from_hex(0xb47cff),
];

/// Opens a window and runs `game` in it.
pub fn open(title: &str, width: f32, height: f32, game: impl Future<Output = ()> + 'static) {
    let conf = Conf {
        window_title: title.to_owned(),
        window_width: width as i32,
        window_height: height as i32,
        window_resizable: false,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    };
    macroquad::Window::from_config(conf, async {
        let font = load_ttf_font_from_bytes(epaint_default_fonts::UBUNTU_LIGHT);
        set_default_font(font.expect("the bundled font is valid"));
        game.await;
    });
}

/// The colour that is `amount` of the way from `from` to `to`.
#[must_use]
pub fn mix(from: Color, to: Color, amount: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), amount))
}

/// Draws text with the middle of its baseline at `x`, `y`.
pub fn draw_centred(text: &str, x: f32, y: f32, size: u16, colour: Color) {
    let width = measure_text(text, None, size, 1.0).width;
    draw_text(text, (x - width / 2.0).round(), y, f32::from(size), colour);
}

/// Fills a rectangle with round corners.
pub fn draw_rounded(rect: Rect, radius: f32, colour: Color) {
    let reach = rect.size() / 2.0 - radius;
    let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
    let mut outline = Vec::new();
    for (quarter, corner) in corners.into_iter().enumerate() {
        outline.extend((0..=5).map(|step| {
            let angle = (quarter as f32 + step as f32 / 5.0) * std::f32::consts::FRAC_PI_2;
            rect.center() + corner * reach + Vec2::from_angle(angle) * radius
        }));
    }
    draw_convex(&outline, colour);
}

/// Fills a convex polygon.
pub fn draw_convex(outline: &[Vec2], colour: Color) {
    let Some((&first, rest)) = outline.split_first() else { return };
    for edge in rest.windows(2) {
        draw_triangle(first, edge[0], edge[1], colour);
    }
}

/// Draws a title, a line of help beside it, and figures on the right, along the top of the window.
pub fn draw_header(title: &str, help: &str, figures: &str) {
    let title_width = draw_text(title, 20.0, 36.0, 28.0, BRIGHT).width;
    draw_text(help, (40.0 + title_width).round(), 35.0, 15.0, MUTED);
    let width = measure_text(figures, None, 15, 1.0).width;
    draw_text(figures, (screen_width() - 20.0 - width).round(), 35.0, 15.0, BRIGHT);
}

/// How long the last frame took.
#[must_use]
pub fn frame_time() -> Duration {
    Duration::try_from_secs_f32(get_frame_time()).unwrap_or_default()
}
