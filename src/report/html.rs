//! HTML in which every value is escaped unless it is itself [`Html`].

use std::borrow::Cow;

use crate::text::redact::Redacted;

#[derive(Default)]
pub struct Html(pub(super) String);

/// `format!` for markup. `concat!` rules out inline arguments, which would not be escaped.
macro_rules! html {
    ($markup:literal $(, $value:expr)* $(,)?) => {
        $crate::report::html::Html(format!(concat!($markup) $(, $crate::report::html::Part::markup(&$value))*))
    };
}

pub(super) use html;

pub trait Part {
    /// Safe between tags, and in a quoted attribute.
    fn markup(&self) -> Cow<'_, str>;
}

impl Part for Html {
    fn markup(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.0)
    }
}

impl<T: Part + ?Sized> Part for &T {
    fn markup(&self) -> Cow<'_, str> {
        T::markup(self)
    }
}

impl<T: Part> Part for Option<T> {
    fn markup(&self) -> Cow<'_, str> {
        self.as_ref().map(T::markup).unwrap_or_default()
    }
}

macro_rules! text_parts {
    ($($name:ty),+) => {$(
        impl Part for $name {
            fn markup(&self) -> Cow<'_, str> {
                escape(&self.to_string()).into()
            }
        }
    )+};
}

text_parts!(str, String, Redacted, u64, usize);

fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    let text = crate::text::without_controls(text).into_owned();
    entities.iter().fold(text, |text, (mark, entity)| text.replace(mark, entity))
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Stored text, with what stands between a pair of backticks set as code.
pub fn prose(text: &str) -> Html {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => html!("{}", piece),
        _ => html!("<code>{}</code>", piece),
    };
    if crate::text::has_paired_backticks(text) {
        text.split('`').enumerate().map(piece).collect()
    } else {
        html!("{}", text)
    }
}
