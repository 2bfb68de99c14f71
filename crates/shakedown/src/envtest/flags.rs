//! A command line as Go's programs read it, without knowing which flags there are.

/// Each flag's name and value, in order.
pub(super) struct Flags(Vec<(String, String)>);

impl Flags {
    /// Takes `--name=value`, `--name value`, and `--name` for true.
    pub fn parse(words: impl IntoIterator<Item = String>) -> Flags {
        // The templates of older suites leave empty words behind.
        let mut words = words.into_iter().filter(|word| !word.is_empty()).peekable();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let word = word.trim_start_matches('-');
            flags.push(match word.split_once('=') {
                Some((name, value)) => (name.into(), value.into()),
                None => (word.into(), words.next_if(|next| !next.starts_with('-')).unwrap_or("true".into())),
            });
        }
        Flags(flags)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The last value, unless it is empty.
    pub fn get(&self, wanted: &str) -> Option<&str> {
        let last = self.all().filter(|(name, _)| *name == wanted).last();
        last.map(|(_, value)| value).filter(|value| !value.is_empty())
    }

    /// The items of a flag that may be repeated, and may hold several with commas between.
    pub fn items<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        let values = self.all().filter(move |(name, _)| *name == wanted);
        values.flat_map(|(_, value)| value.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }
}
