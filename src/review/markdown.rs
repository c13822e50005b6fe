//! CommonMark that fits into a comment. Users' text goes only into code, where it stays text.

/// GitHub's limit for a comment is this many characters. Counting bytes is on the safe side.
const LONGEST: usize = 65_536;
/// For the line that says it was cut.
const ROOM_FOR_NOTICE: usize = 200;

pub const PLAN_HAS_FAILED: &str = "**This plan failed, so it is incomplete.**";

/// One paragraph or list item, with the rows of code below it.
pub struct Section {
    pub lead: String,
    pub language: &'static str,
    pub rows: Vec<String>,
}

impl From<String> for Section {
    fn from(lead: String) -> Self {
        Self {
            lead,
            language: "",
            rows: Vec::new(),
        }
    }
}

/// More backticks than stand together in any of `texts`, and at least `fewest`.
fn backticks<'t>(texts: impl IntoIterator<Item = &'t str>, fewest: usize) -> String {
    let runs = texts.into_iter().flat_map(|text| text.split(|c| c != '`'));
    "`".repeat(runs.map(|run| run.len() + 1).fold(fewest, usize::max))
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn code(text: &str) -> String {
    let (text, ticks) = (one_line(text), backticks([text], 1));
    let is_padded = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let space = if is_padded { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

/// `command` is the one that prints it all.
pub fn document(sections: &[Section], command: &str) -> String {
    let (whole, left_out) = within(sections, LONGEST);
    if left_out == 0 {
        return whole;
    }
    let (cut, left_out) = within(sections, LONGEST - ROOM_FOR_NOTICE);
    format!(
        "{cut}\n**This is cut to fit a comment: {left_out} of its lines are left out.** \
         `{command}` prints them all.\n"
    )
}

/// The text, and how many lines it lacks. One long line does not crowd out those after it.
fn within(sections: &[Section], limit: usize) -> (String, usize) {
    let (mut text, mut left_out) = (String::new(), 0);
    for Section {
        lead,
        language,
        rows,
    } in sections
    {
        let fence = backticks(rows.iter().map(String::as_str), 3);
        let (opening, closing) = (format!("\n{fence}{language}\n"), format!("{fence}\n"));
        let lead = format!("{}{lead}\n", if text.is_empty() { "" } else { "\n" });
        let Some(room) = limit.checked_sub(text.len() + lead.len()) else {
            left_out += 1 + rows.len();
            continue;
        };
        let (room, mut block) = (
            room.saturating_sub(opening.len() + closing.len()),
            String::new(),
        );
        for row in rows.iter().map(|row| one_line(row) + "\n") {
            match block.len() + row.len() <= room {
                true => block += &row,
                false => left_out += 1,
            }
        }
        text += &lead;
        if !block.is_empty() {
            text.extend([opening, block, closing]);
        }
    }
    (text, left_out)
}
