//! Follows includes, and joins the files into one config.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Spanned;
use toml::de::DeValue;

use super::files::{File, Sources, shown};
use super::loaded::Config;
use super::node::{Node, Table, document, duplicate};
use super::{actions, bodies, relatives, schedules, settings, slas, views, workflows};
use crate::model::Catalog;
use crate::text::Language;
use crate::{Error, Result, text};

const KEYS: &[&str] = &[
    "include",
    "language",
    "schedules",
    "relative",
    "properties",
    "actions",
    "workflows",
    "slas",
    "engine",
    "console",
    "views",
    "tokens",
];
const MOST_FILES: usize = 1000;
const MOST_DEPTH: usize = 16;

impl Config {
    /// Reads the config at `path`. A file that does not exist gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        if matches!(path.try_exists(), Ok(false)) {
            return Ok(Self::default());
        }
        Self::load_existing(path)
    }

    /// Reads the config at `path`, which must exist.
    pub fn load_existing(path: &Path) -> Result<Self> {
        from_path(path, &mut Sources::default())
    }

    /// The `language` of the config at `path`. It reads no definition, so it is quick and works on
    /// most configs that are broken.
    pub(crate) fn language_in(path: &Path) -> Option<Language> {
        let mut sources = Sources::default();
        let main = sources.read(path).ok()?;
        with_roots(&main, &mut sources, |roots, _| roots.single("language", settings::language))
            .ok()?
    }

    /// Reads a config that someone has sent, and touches no file. It may name `files`, by their
    /// paths from its own folder, and the feeds that `in_force` was loaded with.
    pub fn parse_sent(
        text: &str,
        files: &BTreeMap<String, String>,
        in_force: &Catalog,
    ) -> Result<Self> {
        let sent = files.iter().map(|(path, text)| (path.into(), text.as_bytes().into()));
        let contents = in_force.feeds.clone().into_iter().chain(sent);
        let file = File::new("config.toml".into(), text.to_owned());
        from_file(&file, &mut Sources::of_only(contents))
    }

    /// Reads a config from `text`, whose paths are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let file = File::new(folder.join("config.toml"), text.to_owned());
        from_file(&file, &mut Sources::default())
    }
}

pub fn from_path(path: &Path, sources: &mut Sources) -> Result<Config> {
    let file = sources.read(path)?;
    let mut config = from_file(&file, sources)?;
    Arc::make_mut(&mut config.catalog).file = Some(location(path));
    Ok(config)
}

/// The path by which a store knows its config. Links are not followed, because a deployment may
/// turn one to a new release of the same config.
fn location(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

fn from_file(main: &File, sources: &mut Sources) -> Result<Config> {
    with_roots(main, sources, |roots, sources| assemble(roots, main.folder(), sources))
}

/// Gives `read` the top tables of `main` and of the files that it includes.
fn with_roots<T>(
    main: &File,
    sources: &mut Sources,
    read: impl FnOnce(&Roots, &mut Sources) -> Result<T>,
) -> Result<T> {
    let main_document = document(main)?;
    let main_root = Node::root(main, &main_document).table(KEYS)?;
    let chain = vec![sources.identity(&main.path)];
    let mut includes = Includes { sources, chain, files: Vec::new() };
    includes.follow(&main_root)?;

    let files = includes.files;
    let documents: Vec<Spanned<DeValue>> =
        files.iter().map(|(_, file)| document(file)).collect::<Result<_>>()?;
    let mut roots = vec![main_root];
    for ((_, file), document) in files.iter().zip(&documents) {
        roots.push(Node::root(file, document).table(KEYS)?);
    }
    read(&Roots(roots), sources)
}

/// `folder` is that of the main file.
fn assemble(roots: &Roots, folder: &Path, sources: &mut Sources) -> Result<Config> {
    let mut catalog = Catalog::default();
    let mut warnings = Vec::new();
    schedules::read(&roots.named("schedules")?, &mut catalog, sources, &mut warnings)?;
    for (path, bytes) in std::mem::take(&mut sources.feeds) {
        if let Ok(from_folder) = path.strip_prefix(folder) {
            catalog.feeds.insert(from_folder.to_owned(), bytes.clone());
        }
        if path.is_absolute() {
            catalog.feeds.insert(path, bytes);
        }
    }
    for node in roots.named("relative")? {
        catalog.relatives.insert(node.key.to_owned(), relatives::read(node)?);
    }
    let tokens = roots.named("tokens")?.into_iter().map(settings::token);
    let tokens: Vec<_> = tokens.collect::<Result<_>>()?;
    let language = roots.single("language", settings::language)?;
    let action_nodes = roots.named("actions")?;
    // A message must not depend on the locale of the process that happens to deliver it.
    catalog.actions =
        actions::read_all(&action_nodes, &tokens, language.unwrap_or(Language::English))?;
    for node in roots.named("workflows")? {
        let workflow = workflows::read(node, &catalog, &mut warnings)?;
        catalog.workflows.insert(node.key.to_owned(), Arc::new(workflow));
    }
    for node in roots.named("slas")? {
        let sla = slas::read(node, &catalog, &mut warnings)?;
        catalog.slas.insert(node.key.to_owned(), Arc::new(sla));
    }
    for node in action_nodes {
        bodies::warn_of_unsent_parts(node, &catalog, &mut warnings)?;
    }
    let mut saved_views = Vec::new();
    for node in roots.named("views")? {
        sources.views.insert(node.key.to_owned(), node.file.path.clone());
        saved_views.push(views::read(node)?);
    }
    catalog.properties = roots.properties()?;
    catalog.policy = roots.single("engine", settings::policy)?.unwrap_or_default();
    Ok(Config {
        catalog: Arc::new(catalog),
        language,
        console: roots.single("console", settings::console)?.unwrap_or_default(),
        views: saved_views,
        tokens,
        warnings,
        sources: sources.clone(),
    })
}

struct Includes<'a> {
    sources: &'a mut Sources,
    /// The files whose includes are being followed.
    chain: Vec<PathBuf>,
    /// The files that are read, each with its identity.
    files: Vec<(PathBuf, File)>,
}

impl Includes<'_> {
    fn follow(&mut self, root: &Table) -> Result<()> {
        for node in root.items("include") {
            let path = node.path()?;
            let id = self.sources.identity(&path);
            if self.chain.contains(&id) {
                return Err(node.error(text!(
                    "The includes form a cycle through {}. Remove this one.",
                    "Die Einbindungen bilden über {} einen Kreis. Entfernen Sie diese.",
                    shown(&path)
                )));
            }
            if self.files.iter().any(|(known, _)| *known == id) {
                continue;
            }
            if self.chain.len() > MOST_DEPTH || self.files.len() >= MOST_FILES {
                return Err(node.blame(Error::too_large(text!(
                    "A config may include {MOST_FILES} files, nested {MOST_DEPTH} deep.",
                    "Eine Konfiguration darf {MOST_FILES} Dateien in {MOST_DEPTH} Ebenen einbinden."
                ))));
            }
            let file = self.sources.read(&path).map_err(|error| node.blame(error))?;
            // Most included files include nothing, and so need not be parsed twice.
            if file.text.contains("include") {
                self.chain.push(id.clone());
                self.follow(&Node::root(&file, &document(&file)?).table(KEYS)?)?;
                self.chain.pop();
            }
            self.files.push((id, file));
        }
        Ok(())
    }
}

/// The top-level table of each file.
struct Roots<'a>(Vec<Table<'a>>);

impl<'a> Roots<'a> {
    /// Reads a key that at most one of the files may have.
    fn single<T>(&self, key: &str, read: impl Fn(Node<'a>) -> Result<T>) -> Result<Option<T>> {
        let mut found = self.0.iter().filter_map(|root| root.get(key));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(duplicate(key, first, second)),
            (only, _) => only.map(read).transpose(),
        }
    }

    fn entries(&self, key: &str) -> Result<Vec<Node<'a>>> {
        let each_file = self.0.iter().map(|root| root.entries_of(key));
        Ok(each_file.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The `[key.NAME]` tables of all files, whose names differ in more than letter case.
    fn named(&self, key: &str) -> Result<Vec<Node<'a>>> {
        let entries = self.entries(key)?;
        let mut seen = HashMap::new();
        for &entry in &entries {
            if let Some(first) = seen.insert(entry.key_name()?.to_lowercase(), entry) {
                return Err(duplicate(entry.key, first, entry));
            }
        }
        Ok(entries)
    }

    /// `retry.wait = 30` without quotes is a nested table to TOML, but one name to a script.
    fn properties(&self) -> Result<BTreeMap<String, String>> {
        let mut found = BTreeMap::new();
        let top = self.entries("properties")?.into_iter().rev();
        let mut unread: Vec<_> = top.map(|node| (node.key.to_owned(), node)).collect();
        while let Some((name, node)) = unread.pop() {
            if node.is_table() {
                for inner in node.entries()? {
                    unread.push((format!("{name}.{}", inner.key), inner));
                }
            } else if let Some(first) = found.insert(name.clone(), node) {
                return Err(duplicate(&name, first, node));
            }
        }
        found.into_iter().map(|(name, node)| Ok((name, node.scalar()?.to_owned()))).collect()
    }
}
