//! Laying JSON out for reading. Only white space is added, so numbers and escapes stay as they were sent.

pub fn indent(json: &str) -> String {
    let mut laid_out = String::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut escaped = false;
    let mut previous = ' ';
    for c in json.chars() {
        if in_string {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            laid_out.push(c);
            continue;
        }
        if c.is_ascii_whitespace() {
            continue;
        }
        let has_opened = matches!(previous, '{' | '[');
        let closes = matches!(c, '}' | ']');
        if has_opened {
            depth += 1;
        }
        if closes {
            depth = depth.saturating_sub(1);
        }
        // An empty object or list stays on one line.
        if has_opened != closes || previous == ',' {
            laid_out.push('\n');
            laid_out.push_str(&"  ".repeat(depth));
        } else if previous == ':' {
            laid_out.push(' ');
        }
        laid_out.push(c);
        in_string = c == '"';
        previous = c;
    }
    laid_out
}

#[cfg(test)]
mod tests {
    #[test]
    fn changes_nothing_but_the_layout() {
        let expected = "{\n  \"a\": 10.50,\n  \"b\": [\n    \"x\\\", {\\\\\",\n    {}\n  ]\n}";
        assert_eq!(super::indent(r#"{"a":10.50,"b":["x\", {\\", { }]}"#), expected);
    }
}
