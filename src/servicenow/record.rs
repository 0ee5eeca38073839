//! One record of an export, with the fields that the converter reads.

#[derive(Debug, Default)]
pub struct Record {
    /// Only the fields that are not empty are kept.
    fields: Vec<Field>,
    pub is_deleted: bool,
}

#[derive(Debug)]
struct Field {
    name: &'static str,
    value: Box<str>,
    /// The name of what a reference points to.
    label: Option<Box<str>>,
}

impl Record {
    pub fn set(&mut self, name: &'static str, value: &str, label: Option<String>) {
        let value = value.trim_end().replace("\r\n", "\n");
        if !value.is_empty() {
            let label = label.filter(|label| !label.is_empty()).map(Into::into);
            self.fields.push(Field { name, value: value.into(), label });
        }
    }

    /// A field with its leading blank lines, which count for the line numbers of a script.
    pub fn verbatim(&self, name: &str) -> &str {
        self.fields.iter().find(|field| field.name == name).map_or("", |field| &field.value)
    }

    /// A field without the space around it. One that is absent is empty.
    pub fn get(&self, name: &str) -> &str {
        self.verbatim(name).trim_start()
    }

    /// A field, unless it is absent or empty.
    pub fn optional(&self, name: &str) -> Option<&str> {
        match self.get(name) {
            "" => None,
            value => Some(value),
        }
    }

    pub fn is_true(&self, name: &str) -> bool {
        matches!(self.get(name), "true" | "1")
    }

    /// The name of what a reference points to, or else its id.
    pub fn label(&self, name: &str) -> &str {
        let field = self.fields.iter().find(|field| field.name == name);
        field.and_then(|field| field.label.as_deref()).unwrap_or_else(|| self.get(name))
    }

    /// Frees the room for further fields, since an export may hold very many records.
    pub fn shrink(&mut self) {
        self.fields.shrink_to_fit();
    }

    pub fn id(&self) -> &str {
        self.get("sys_id")
    }

    pub fn updated(&self) -> &str {
        self.get("sys_updated_on")
    }
}
