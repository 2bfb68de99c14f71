//! YAML that is edited as text, so that comments and layout survive.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

const MAX_DEPTH: usize = 100;

/// A value, and where it stands in its text.
pub struct Node {
    /// For a collection only the start is meaningful.
    span: Range<usize>,
    shape: Shape,
}

enum Shape {
    Scalar(String, ScalarStyle),
    Sequence(Vec<Node>, StructureStyle),
    Mapping(Vec<(Node, Node)>, StructureStyle),
    Alias,
}

/// The replacement of one stretch of a text.
pub struct Edit(Range<usize>, String);

/// The documents of a text.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    let mut open = vec![(0..0, Vec::new(), StructureStyle::Block)];
    for parsed in Parser::new_from_str(text) {
        let (event, span) = parsed?;
        let span = span.byte_range().expect("text in memory has offsets");
        let node = match event {
            Event::Scalar { value, style, .. } => Node { span, shape: Shape::Scalar(value.into(), style) },
            Event::Alias { .. } => Node { span, shape: Shape::Alias },
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                ensure!(open.len() < MAX_DEPTH, "values are nested too deeply");
                open.push((span, Vec::new(), style));
                continue;
            }
            Event::SequenceEnd { .. } => {
                let (span, items, style) = open.pop().expect("every end has a start");
                Node { span, shape: Shape::Sequence(items, style) }
            }
            Event::MappingEnd { .. } => {
                let (span, children, style) = open.pop().expect("every end has a start");
                let mut children = children.into_iter();
                let entries = std::iter::from_fn(|| children.next().zip(children.next())).collect();
                Node { span, shape: Shape::Mapping(entries, style) }
            }
            _ => continue,
        };
        open.last_mut().expect("the stream is always open").1.push(node);
    }
    Ok(open.swap_remove(0).1)
}

/// Applies edits that come in the order of the text and do not overlap.
pub fn apply(text: &mut String, edits: Vec<Edit>) {
    for Edit(range, replacement) in edits.into_iter().rev() {
        text.replace_range(range, &replacement);
    }
}

impl Node {
    pub fn get(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.entry(key).map(|(_, value)| value))
    }

    /// The scalar at a path, or `""`.
    pub fn text(&self, path: &[&str]) -> &str {
        match self.get(path).map(|node| &node.shape) {
            Some(Shape::Scalar(value, _)) => value,
            _ => "",
        }
    }

    pub fn items(&self, path: &[&str]) -> &[Node] {
        match self.get(path).map(|node| &node.shape) {
            Some(Shape::Sequence(items, _)) => items,
            _ => &[],
        }
    }

    pub fn entries(&self, path: &[&str]) -> &[(Node, Node)] {
        match self.get(path).map(|node| &node.shape) {
            Some(Shape::Mapping(entries, _)) => entries,
            _ => &[],
        }
    }

    /// Every scalar value at or below this node.
    pub fn scalars(&self) -> Vec<&Node> {
        match &self.shape {
            Shape::Scalar(..) => vec![self],
            Shape::Sequence(items, _) => items.iter().flat_map(Node::scalars).collect(),
            Shape::Mapping(entries, _) => entries.iter().flat_map(|(_, value)| value.scalars()).collect(),
            Shape::Alias => Vec::new(),
        }
    }

    /// The comment that directly follows a scalar on its line.
    pub fn comment<'a>(&self, text: &'a str) -> Option<&'a str> {
        if self.is_absent() || self.is_block_scalar() {
            return None;
        }
        Some(text[self.span.end..].lines().next()?.trim_start().strip_prefix('#')?.trim())
    }

    /// Gives a scalar another value. One without quotes stays so if it can, and may become a number.
    pub fn replace(&self, value: &str) -> Edit {
        let stays_plain =
            matches!(self.shape, Shape::Scalar(_, ScalarStyle::Plain { .. })) && can_be_plain(value);
        Edit(self.span.clone(), if stays_plain { value.into() } else { quoted(value) })
    }

    /// Sets the string at a path, and adds the mappings that are missing. `None` if it is set already.
    pub fn set(&self, text: &str, path: &[&str], value: &str) -> Result<Option<Edit>> {
        if matches!(self.get(path), Some(Node { shape: Shape::Scalar(found, _), .. }) if found == value) {
            return Ok(None);
        }
        self.put(text, path, &string(value)).map(Some)
    }

    /// Adds an item, given as flow YAML, at the front of the sequence at a path.
    pub fn prepend(&self, text: &str, path: &[&str], item: &str) -> Result<Edit> {
        let Some(Node { span, shape: Shape::Sequence(items, style) }) = self.get(path) else {
            return self.put(text, path, &format!("[{item}]"));
        };
        Ok(match (style, items.first()) {
            (StructureStyle::Block, Some(first)) => {
                let dash = text[..first.span.start].rfind('-').unwrap_or(span.start);
                Edit(dash..dash, format!("- {item}\n{}", " ".repeat(column(text, dash))))
            }
            _ => into_flow(span, item, items.is_empty()),
        })
    }

    fn put(&self, text: &str, path: &[&str], yaml: &str) -> Result<Edit> {
        let (Shape::Mapping(entries, style), [key, rest @ ..]) = (&self.shape, path) else {
            bail!("{} cannot be set, since its parent is not a mapping", path.join("."));
        };
        let Some((found, value)) = self.entry(key) else {
            return Ok(match (style, entries.first()) {
                (StructureStyle::Block, Some((first, _))) => into_block(text, first.span.start, path, yaml),
                _ => into_flow(
                    &self.span,
                    &format!("{}: {}", string(key), flow(rest, yaml)),
                    entries.is_empty(),
                ),
            });
        };
        match &value.shape {
            _ if value.is_absent() => {
                let colon = text[found.span.end..].strip_prefix(':').map_or(0, |_| 1);
                Ok(Edit(found.span.end..found.span.end + colon, format!(": {}", flow(rest, yaml))))
            }
            _ if !rest.is_empty() => value.put(text, rest, yaml),
            Shape::Scalar(..) | Shape::Alias if !value.is_block_scalar() => {
                Ok(Edit(value.span.clone(), yaml.into()))
            }
            _ => bail!("{key} cannot be set, since it is not a scalar on one line"),
        }
    }

    fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries(&[]).iter().find(|(found, _)| found.text(&[]) == key)
    }

    /// Whether this is the value of a key that has nothing after its colon.
    fn is_absent(&self) -> bool {
        matches!(self.shape, Shape::Scalar(_, ScalarStyle::Plain { implicit: true, .. }))
    }

    fn is_block_scalar(&self) -> bool {
        matches!(self.shape, Shape::Scalar(_, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }))
    }
}

fn into_flow(bracket: &Range<usize>, entry: &str, is_empty: bool) -> Edit {
    let inside = bracket.start + 1;
    Edit(inside..inside, if is_empty { entry.into() } else { format!("{entry}, ") })
}

/// Adds an entry after the last line of the block mapping whose first key is at `start`.
fn into_block(text: &str, start: usize, path: &[&str], yaml: &str) -> Edit {
    let indent = column(text, start);
    let (mut end, mut offset) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        let content = line.trim_start();
        let is_inside = offset == start || line.len() - content.len() >= indent;
        offset += line.len();
        if line.starts_with("---") || line.starts_with("...") {
            break;
        } else if is_inside && !content.is_empty() {
            end = offset - (line.len() - line.trim_end_matches(['\r', '\n']).len());
        } else if !content.is_empty() && !content.starts_with('#') {
            break;
        }
    }
    let keys = path
        .iter()
        .enumerate()
        .map(|(depth, key)| format!("\n{}{}:", " ".repeat(indent + 2 * depth), string(key)));
    Edit(end..end, format!("{} {yaml}", keys.collect::<String>()))
}

fn flow(path: &[&str], yaml: &str) -> String {
    path.iter().rev().fold(yaml.into(), |inner, key| format!("{{{}: {inner}}}", string(key)))
}

fn column(text: &str, offset: usize) -> usize {
    text[..offset].chars().rev().take_while(|&character| character != '\n').count()
}

fn can_be_plain(value: &str) -> bool {
    value.starts_with(char::is_alphanumeric)
        && !value.ends_with(':')
        && value.chars().all(|character| character.is_alphanumeric() || "-_./:@".contains(character))
}

/// YAML that is read as this string, and never as a number, a boolean or null.
fn string(value: &str) -> String {
    let is_keyword =
        ["true", "false", "yes", "no", "y", "n", "on", "off", "null"].contains(&&*value.to_lowercase());
    if value.starts_with(char::is_alphabetic) && can_be_plain(value) && !is_keyword {
        value.into()
    } else {
        quoted(value)
    }
}

fn quoted(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}
