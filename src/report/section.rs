//! The report's lists.

use super::html::{Html, html, prose};
use crate::text::grouped;

/// A browser is slow with more rows than this. The figures still count everything.
const MAX_ROWS: usize = 2000;

/// A section whose rows the script filters and pages.
pub struct ListSection {
    pub id: &'static str,
    pub heading: &'static str,
    pub page_size: usize,
    pub when_empty: &'static str,
}

impl ListSection {
    pub fn render<T>(
        &self,
        figure: Option<Html>,
        tags: impl IntoIterator<Item = (&'static str, u64)>,
        items: Vec<&T>,
        row: impl Fn(&T) -> Html,
    ) -> Html {
        if items.is_empty() {
            return html!(
                r#"<section id="{}"><h2>{}</h2><p class="empty">{}</p></section>"#,
                self.id,
                self.heading,
                prose(self.when_empty)
            );
        }
        let mut chips = Html::default();
        for (tag, number) in tags {
            if number > 0 {
                chips.push(chip(tag, number));
            }
        }
        let mut note = Html::default();
        if items.len() > MAX_ROWS {
            let shown = grouped(MAX_ROWS as u64);
            note = html!(r#"<p class="meta">Only the first {} are on this page.</p>"#, shown);
        }
        html!(
            [
                r#"<section id="{}" data-page="{}"><div class="heading">"#,
                "<h2>{} <span>{}</span></h2>",
                "\n",
                r#"<input type="search" class="scripted""#,
                r#" placeholder="Filter {}" aria-label="Filter {}"></div>{}"#,
                r#"<div class="chips">{}</div>"#,
                "\n",
                r#"<ol>{}</ol><p class="empty none" hidden>Nothing matches.</p>"#,
                r#"<button class="more" hidden></button>{}</section>"#
            ],
            self.id,
            self.page_size,
            self.heading,
            grouped(items.len() as u64),
            self.id,
            self.id,
            figure,
            chips,
            items.iter().take(MAX_ROWS).map(|item| row(item)).collect::<Html>(),
            note,
        )
    }
}

fn chip(tag: &str, number: u64) -> Html {
    html!(
        r#"<button class="chip {}" value="{}" aria-pressed="false">{} <b>{}</b></button>"#,
        tag,
        tag,
        spaced(tag),
        grouped(number)
    )
}

pub fn spaced(name: &str) -> String {
    name.replace('_', " ")
}
