//! Runs the operator, and mends the scenario by what that shows.

mod health;
mod missing;
mod needs;
mod search;
mod start;
mod waits;

use shakedown_hunt::{Rehearsed, RunOptions, Scenario, rehearse};

use crate::kind::Kind;
use crate::operator::Operator;
use crate::server::Server;
use crate::story::Story;
use crate::tree::Tree;
use crate::{Error, playground, text};

pub(crate) struct Stage<'a> {
    tree: &'a Tree,
    server: &'a Server,
    pub operator: Operator,
    announce: &'a dyn Fn(&str),
    /// A run with no steps.
    idle: Rehearsed,
}

impl<'a> Stage<'a> {
    pub fn new(tree: &'a Tree, server: &'a Server, operator: Operator, announce: &'a dyn Fn(&str)) -> Self {
        Stage { tree, server, operator, announce, idle: Rehearsed::default() }
    }

    /// With no `build`, since that has been done.
    fn scenario(&self, story: Option<&Story>) -> Result<Scenario, shakedown_hunt::Error> {
        Scenario::from_text(text::to_try(&self.operator, story), &self.tree.folder.join(text::UNSAVED))
    }

    async fn play(&self, story: Option<&Story>) -> Rehearsed {
        let played = async { rehearse(&self.scenario(story)?, RunOptions::default()).await };
        let mut run = played.await.unwrap_or_else(|error| Rehearsed::failed(Error::from(error).0));
        run.failure = run.failure.map(|failure| text::without_places(&failure));
        run
    }

    /// The custom kinds that the operator watches, or else the built-in ones. Failing that, any that are defined.
    pub async fn kinds(&self) -> Vec<Kind> {
        let defined =
            Kind::all_among(self.idle.rests.iter().take(1).flat_map(|rest| &rest.objects), self.tree);
        for kind in defined.iter().filter(|kind| !self.server.serves(&kind.api_version)) {
            self.define(kind).await;
        }
        let is_a_stand_in =
            |kind: &Kind| self.operator.needs.iter().any(|it| it.name() == kind.definition.name());
        let is_its_own =
            |kind: &&Kind| self.idle.watched.iter().any(|it| kind.is_of(it)) && !is_a_stand_in(kind);
        let all = [
            defined.iter().filter(is_its_own).cloned().collect(),
            playground::kinds(&self.idle.watched),
            defined,
        ];
        all.into_iter().find(|kinds| !kinds.is_empty()).unwrap_or_default()
    }

    /// Teaches the server a kind that the operator has defined.
    async fn define(&self, Kind { definition, .. }: &Kind) {
        let mut manifest = definition.clone();
        manifest.set("metadata", shakedown_objects::object! { "name" => definition.name() });
        // If that fails, the server refuses the samples, and says why.
        let _ = self.server.apply(&manifest).await;
    }

    /// The only namespace in which the operator looks for a kind.
    pub fn namespace_for(&self, kind: &Kind) -> Option<&str> {
        let watched = self.idle.watched.iter().filter(|it| kind.is_of(it)).map(|it| it.namespace());
        let namespace = watched.min().or(self.operator.manager.confined_to.as_deref());
        namespace.filter(|name| kind.is_namespaced && !name.is_empty())
    }
}
