//! Draws the editor. It is laid out for 80 by 24, and uses more if there is more.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, List, ListState, Paragraph, Wrap};

use super::browser::Tab;
use super::form::Form;
use super::{Editor, Mode};
use crate::answer::Diagnostics;
use crate::catalogue::Item;
use crate::project::Project;
use crate::text::printable;

pub const HELP: &str = "\
Up Down j k     move              a        add
Right Left      unfold, fold      Enter e  change
Tab 1 2 3 4     switch tabs       r        rename
/               search all        d        remove
PgUp PgDn       scroll details    u U      undo, redo
Esc             back              q        quit

In a form:
Tab Up Down     go to another row
Space           pick another choice
Right           accept the name that is suggested
Ctrl-U          empty the row, which gives the key its default
Enter           save, if the edit causes no error
Esc             leave without saving

Fields, variants and flags are under their type: unfold it with Right.
Every confirmed edit is written at once, with comments and order kept.";

impl Editor {
    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let [top, body, status, keys] =
            Layout::vertical([Length(1), Fill(1), Length(1), Length(1)]).areas(frame.area());
        frame.render_widget(self.tabs(), top);
        let hints = match &mut self.mode {
            Mode::Browsing | Mode::Searching => self.draw_browser(frame, body),
            Mode::Picking(additions, selected) => {
                let labels = additions.iter().map(|it| Line::from(one_line(&it.label())));
                list(frame, body, "Add what?", labels.collect(), *selected);
                "Up Down or a letter: choose   Enter: go on   Esc: back"
            }
            Mode::Filling(form) => {
                draw_form(frame, body, form, &self.project, &mut self.scroll);
                "Tab: next row   Ctrl-U: empty it   PgDn: scroll   Enter: save   Esc: cancel"
            }
            Mode::Reading(title, text) => {
                pane(
                    frame,
                    body,
                    Block::bordered().title(*title),
                    text,
                    &mut self.scroll,
                );
                "Any key: back"
            }
        };
        frame.render_widget(hints.dim(), keys);
        match &self.status {
            _ if matches!(self.mode, Mode::Searching) => {
                let [label, input] = Layout::horizontal([Length(8), Fill(1)]).areas(status);
                frame.render_widget("Search:".bold(), label);
                draw_input(frame, input, &self.browser.search, "");
            }
            Ok(text) => frame.render_widget(one_line(text).green(), status),
            Err(text) => frame.render_widget(one_line(text).red().bold(), status),
        }
    }

    fn tabs(&self) -> Line<'static> {
        let problems = format!("Problems ({})", self.project.diagnostics.len());
        let titles = ["Types", "Systems", "Content", &problems];
        let tabs = Tab::ALL.into_iter().zip(titles).map(|(tab, title)| {
            let mut span = Span::from(format!(" {} {title} ", tab as usize + 1));
            if tab == Tab::Problems && self.project.errors().next().is_some() {
                span = span.red();
            }
            let is_open = tab == self.browser.tab && self.browser.search.text.is_empty();
            if is_open { span.reversed() } else { span }
        });
        tabs.collect()
    }

    fn draw_browser(&mut self, frame: &mut Frame<'_>, area: Rect) -> &'static str {
        let browser = &mut self.browser;
        let is_search = !browser.search.text.is_empty();
        let hints = match self.mode {
            Mode::Searching => {
                "Type to search names and docs   Up Down: move   Enter: keep   Esc: go there"
            }
            _ => "a add  Enter edit  r rename  d remove  u undo  → open  / find  ? help  q quit",
        };
        if browser.tab == Tab::Problems && !is_search {
            let text = match &self.project.diagnostics[..] {
                [] => "The schema and the content have no errors and no warnings.".to_owned(),
                all => Diagnostics(all.to_vec()).to_string(),
            };
            pane(frame, area, Block::bordered(), &text, &mut self.scroll);
            return hints;
        }
        let width = (area.width * 3 / 8).min(44);
        let [left, right] = Layout::horizontal([Length(width), Fill(1)]).areas(area);
        let labels = browser.rows.iter().map(|&position| {
            let item = &browser.catalogue.items[position];
            label(item, is_search, browser.unfolded.contains(item.owner()))
        });
        let title = if is_search {
            one_line(&format!("Found: {}", browser.search.text))
        } else {
            String::new()
        };
        list(frame, left, &title, labels.collect(), browser.row);
        pane(
            frame,
            right,
            Block::bordered(),
            browser.details(&self.project),
            &mut self.scroll,
        );
        hints
    }
}

fn label(item: &Item, is_search: bool, is_unfolded: bool) -> Line<'static> {
    if item.kind.is_part() && !is_search {
        let indent = if item.is_variant_field() { 15 } else { 13 };
        return one_line(&format!("{:indent$}{}", "", item.own_name())).into();
    }
    let marker = match item.kind.parts().filter(|_| !is_search) {
        Some(_) if is_unfolded => '▾',
        Some(_) => '▸',
        None => ' ',
    };
    let kind = format!("{:9} {marker}", item.kind);
    Line::from(vec![kind.cyan(), one_line(&item.label()).into()])
}

fn list(frame: &mut Frame<'_>, area: Rect, title: &str, lines: Vec<Line<'_>>, selected: usize) {
    let place = format!("{}/{}", lines.len().min(selected + 1), lines.len());
    let block = Block::bordered()
        .title(title)
        .title_bottom(Line::from(place).right_aligned());
    let list = List::new(lines)
        .block(block)
        .highlight_style(Style::new().reversed());
    let mut state = ListState::default().with_selected(Some(selected));
    frame.render_stateful_widget(
        list.scroll_padding(area.height as usize / 2),
        area,
        &mut state,
    );
}

fn draw_form(
    frame: &mut Frame<'_>,
    area: Rect,
    form: &mut Form,
    project: &Project,
    scroll: &mut u16,
) {
    let visible = form
        .rows
        .len()
        .min((area.height as usize).saturating_sub(14).max(1));
    let [upper, lower] = Layout::vertical([Length(visible as u16 + 4), Fill(1)]).areas(area);
    let place = format!("row {}/{}", form.focus + 1, form.rows.len());
    let block = Block::bordered()
        .title(one_line(&form.title).bold())
        .title_bottom(Line::from(place).right_aligned());
    let [rows, help] = Layout::vertical([Fill(1), Length(2)]).areas(block.inner(upper));
    frame.render_widget(block, upper);

    let first = form
        .focus
        .saturating_sub(visible / 2)
        .min(form.rows.len() - visible);
    let width = form
        .rows
        .iter()
        .map(|row| row.label.len())
        .max()
        .unwrap_or(0)
        .min(28) as u16;
    for ((position, row), line) in form.rows.iter().enumerate().skip(first).zip(rows.rows()) {
        let [label, input] = Layout::horizontal([Length(width + 2), Fill(1)]).areas(line);
        let is_focused = position == form.focus;
        let name = one_line(&row.label).cyan();
        frame.render_widget(if is_focused { name.reversed() } else { name }, label);
        match (row.choices.first(), row.line.text.as_str()) {
            (Some(&text), "") | (Some(_), text) => {
                let hint = if is_focused { "  Space changes it" } else { "" };
                frame.render_widget(
                    Line::from(vec![one_line(&format!("< {text} >")).into(), hint.dim()]),
                    input,
                );
            }
            _ if is_focused => draw_input(frame, input, &row.line, row.suggestion()),
            (None, text) => frame.render_widget(one_line(text), input),
        }
    }
    let text = Paragraph::new(one_line(&form.rows[form.focus].help)).dim();
    frame.render_widget(text.wrap(Wrap { trim: true }), help);

    let preview = form.preview(project);
    let colour = if preview.is_refusal {
        Color::Red
    } else {
        Color::Reset
    };
    let block = Block::bordered().title(preview.title).border_style(colour);
    pane(frame, lower, block, &preview.text, scroll);
}

/// Text that is too long slides under the cursor.
fn draw_input(frame: &mut Frame<'_>, area: Rect, line: &super::line::Line, suggestion: &str) {
    let start = line
        .text
        .floor_char_boundary(line.cursor.saturating_sub(4 * area.width as usize));
    let column = Span::from(one_line(&line.text[start..line.cursor])).width() as u16;
    let hidden = (column + 1).saturating_sub(area.width);
    let text = Line::from(vec![
        one_line(&line.text[start..]).into(),
        one_line(suggestion).dark_gray(),
    ]);
    frame.render_widget(Paragraph::new(text).scroll((0, hidden)), area);
    frame.set_cursor_position((area.x + column.saturating_sub(hidden), area.y));
}

fn pane(frame: &mut Frame<'_>, area: Rect, block: Block<'_>, text: &str, scroll: &mut u16) {
    let inner = block.inner(area);
    let text = printable(text).replace('\t', "    ");
    let lines = text.trim_end().lines().take(u16::MAX.into());
    let lines: Vec<_> = lines
        .flat_map(|line| wrapped(line, inner.width.into()))
        .collect();
    let hidden = lines.len().saturating_sub(inner.height.into());
    *scroll = (*scroll).min(hidden.try_into().unwrap_or(u16::MAX));
    let more = if usize::from(*scroll) < hidden {
        "PgDn: more"
    } else {
        ""
    };
    let block = block.title_bottom(Line::from(more).right_aligned());
    frame.render_widget(
        Paragraph::new(lines).scroll((*scroll, 0)).block(block),
        area,
    );
}

/// Breaks at spaces where it can, and indents what is carried over.
fn wrapped(mut rest: &str, width: usize) -> Vec<Line<'static>> {
    let style = match rest.as_bytes() {
        _ if rest.starts_with("error") => Style::new().red().bold(),
        _ if rest.starts_with("warning:") || rest.starts_with("note:") => Style::new().yellow(),
        [b'+', ..] => Style::new().green(),
        [b'-', ..] => Style::new().red(),
        _ => Style::new(),
    };
    // A line that a diagnostic quotes is cut off, since the marks below it must stay in line.
    if (rest.split_once(" | ")).is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok()) {
        return vec![Line::from(rest.to_owned())];
    }
    let (mut lines, mut indent) = (Vec::new(), "");
    loop {
        let mut used = indent.len();
        let overflow = rest.char_indices().find(|&(at, character)| {
            used += Span::from(&rest[at..at + character.len_utf8()]).width();
            at > 0 && used > width
        });
        let Some((full, _)) = overflow else {
            lines.push(Line::styled(format!("{indent}{rest}"), style));
            return lines;
        };
        let cut = rest[..full].rfind(' ').filter(|&space| space > full / 2);
        let (line, carried) = rest.split_at(cut.unwrap_or(full));
        lines.push(Line::styled(format!("{indent}{line}"), style));
        (rest, indent) = (carried.trim_start(), "  ");
    }
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', "↵").replace('\t', " ")
}
