//! What a user may or may not do.

/// Something to do to a resource or, with `path`, to a URL that is none. What does not apply is empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub path: Option<&'a str>,
}

impl Access<'_> {
    /// The resource as rules name it, such as `pods/log`.
    pub fn full_resource(&self) -> String {
        match self.subresource {
            "" => self.resource.to_owned(),
            subresource => format!("{}/{subresource}", self.resource),
        }
    }
}
