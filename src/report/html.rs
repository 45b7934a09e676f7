//! HTML in which every value is escaped unless it is itself [`Html`].

use std::borrow::Cow;

use crate::text::redact::Redacted;

#[derive(Default)]
pub struct Html(pub(super) String);

/// `format!` for markup. `concat!` rules out inline arguments, which would not be escaped.
/// Long markup is given as a list of pieces.
macro_rules! html {
    ([$($markup:literal),+ $(,)?] $(, $value:expr)* $(,)?) => {
        $crate::report::html::Html(format!(
            concat!($($markup),+)
            $(, $crate::report::html::ToMarkup::markup(&$value))*
        ))
    };
    ($markup:literal $(, $value:expr)* $(,)?) => {
        html!([$markup] $(, $value)*)
    };
}

pub(super) use html;

pub trait ToMarkup {
    /// Safe between tags, and in a quoted attribute.
    fn markup(&self) -> Cow<'_, str>;
}

impl ToMarkup for Html {
    fn markup(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.0)
    }
}

impl<T: ToMarkup + ?Sized> ToMarkup for &T {
    fn markup(&self) -> Cow<'_, str> {
        T::markup(self)
    }
}

impl<T: ToMarkup> ToMarkup for Option<T> {
    fn markup(&self) -> Cow<'_, str> {
        self.as_ref().map(T::markup).unwrap_or_default()
    }
}

macro_rules! escaped_as_text {
    ($($name:ty),+) => {$(
        impl ToMarkup for $name {
            fn markup(&self) -> Cow<'_, str> {
                escape(&self.to_string()).into()
            }
        }
    )+};
}

escaped_as_text!(str, String, Redacted, u64, usize);

fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&crate::text::without_controls(text)).into_owned()
}

impl Html {
    pub fn push(&mut self, more: Self) {
        self.0.push_str(&more.0);
    }
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Stored text, with what stands between a pair of backticks set as code.
pub fn prose(text: &str) -> Html {
    if !crate::text::has_paired_backticks(text) {
        return html!("{}", text);
    }
    let mut markup = Html::default();
    for (index, piece) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        markup.push(if is_code { html!("<code>{}</code>", piece) } else { html!("{}", piece) });
    }
    markup
}
