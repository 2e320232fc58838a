//! Laying JSON out for reading. Only white space is added, so numbers and escapes stay as they were sent.

pub fn indent(json: &str) -> String {
    let mut laid_out = String::with_capacity(json.len() * 2);
    let (mut depth, mut in_string, mut escaped, mut previous) = (0_usize, false, false, ' ');
    for c in json.chars() {
        if in_string {
            (in_string, escaped) = (escaped || c != '"', !escaped && c == '\\');
        } else if c.is_ascii_whitespace() {
            continue;
        } else {
            let (opened, closes) = (matches!(previous, '{' | '['), matches!(c, '}' | ']'));
            depth = (depth + usize::from(opened)).saturating_sub(usize::from(closes));
            if opened != closes || previous == ',' {
                laid_out.push('\n');
                laid_out.extend(std::iter::repeat_n("  ", depth));
            } else if previous == ':' {
                laid_out.push(' ');
            }
            (in_string, previous) = (c == '"', c);
        }
        laid_out.push(c);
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
