//! Explains cycles between systems, and finds the edits that break them by trying each one.

use std::collections::BTreeSet;

use super::writers::Resource;
use crate::diagnostic::{Draft, Report, Severity, and_list};
use crate::graph::Graph;
use crate::model::{Edge, Id, Reason, Schema, SystemId};
use crate::parse::Ast;
use crate::source::Span;

const EDGES_SHOWN: usize = 32;
/// Nodes and edges that the trials of one run may visit.
const TRIAL_BUDGET: usize = 2_000_000;

/// Reports one shortest cycle for each group of systems that wait for each other.
pub(super) fn report_all(
    schema: &Schema,
    ast: &Ast,
    graph: &Graph,
    edges: &[Edge],
    report: &mut Report,
) {
    let trials_left = TRIAL_BUDGET / (schema.systems.len() + edges.len());
    let mut explainer = Explainer {
        schema,
        ast,
        edges,
        trials_left,
    };
    for group in graph.groups() {
        if let Some(cycle) = graph.cycle(&group) {
            report.add_with(Severity::Error, || explainer.explain(&group, &cycle));
        }
    }
}

struct Explainer<'a> {
    schema: &'a Schema,
    ast: &'a Ast,
    /// Sorted.
    edges: &'a [Edge],
    trials_left: usize,
}

/// Switches one system between this run's and the last run's values of one resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edit {
    reader: SystemId,
    resource: Resource,
}

impl Edit {
    fn undoing(edge: &Edge) -> Self {
        let reader = if edge.reason.is_previous() {
            edge.before
        } else {
            edge.after
        };
        Self {
            reader,
            resource: edge.reason.resource(),
        }
    }
}

impl<'a> Explainer<'a> {
    fn explain(&mut self, group: &[usize], cycle: &[usize]) -> Draft {
        let schema = self.schema;
        let names = |nodes: &[usize]| {
            and_list(nodes.iter().map(|&n| &schema[SystemId::from_index(n)].name))
        };
        let next = cycle.iter().cycle().skip(1);
        let hops: Vec<_> = cycle
            .iter()
            .zip(next)
            .map(|(&a, &b)| self.between(a, b))
            .collect();

        let mut draft = Draft::error(format!("{} wait for each other in a cycle", names(cycle)));
        let mut edges = hops.iter().copied().flatten();
        for (number, edge) in (1..).zip(edges.by_ref().take(EDGES_SHOWN)) {
            let (span, cause) = self.cause(edge);
            let (before, after) = (&schema[edge.before].name, &schema[edge.after].name);
            draft = draft
                .at(span, format!("({number}) puts `{before}` before `{after}`"))
                .note(format!("({number}) {cause}"));
        }
        match edges.count() {
            0 => {}
            more => draft = draft.note(format!("further edges in the cycle: {more}")),
        }

        // Only an edit that undoes every edge of a hop can break even this one cycle.
        let is_single = |hop: &&&[Edge]| {
            hop.iter()
                .all(|e| Edit::undoing(e) == Edit::undoing(&hop[0]))
        };
        let mut cures = Vec::new();
        let mut has_tried_all = true;
        for hop in hops.iter().filter(is_single) {
            if self.trials_left == 0 || cures.len() == EDGES_SHOWN {
                has_tried_all = false;
                break;
            }
            self.trials_left -= 1;
            if self.cures(Edit::undoing(&hop[0]), group) {
                cures.push(self.wording(hop));
            }
        }
        if cures.is_empty() && !has_tried_all {
            return draft.help("break it with `reads_previous` or `receives_previous`");
        }
        if !cures.is_empty() {
            let alternatives = cures.iter().enumerate();
            return alternatives.fold(draft, |draft, (index, cure)| {
                draft.help(format!("{}{cure}", if index == 0 { "" } else { "or " }))
            });
        }
        if group.len() > cycle.len() {
            draft = draft.note(format!("more cycles run through {}", names(group)));
        }
        let fewest = hops.iter().map(|hop| edits_of(hop)).min_by_key(Vec::len);
        let fewest = fewest.unwrap_or_default();
        let steps: Vec<_> = fewest
            .iter()
            .take(EDGES_SHOWN)
            .map(|e| self.wording(e))
            .collect();
        let steps = steps.join("; and ");
        draft.help(format!(
            "no single edit removes every cycle; to break this one, {steps}"
        ))
    }

    fn between(&self, before: usize, after: usize) -> &'a [Edge] {
        let pair = |edge: &Edge| (edge.before.index(), edge.after.index());
        let start = self
            .edges
            .partition_point(|edge| pair(edge) < (before, after));
        let end = self
            .edges
            .partition_point(|edge| pair(edge) <= (before, after));
        &self.edges[start..end]
    }

    /// Whether no system of the group is in a cycle after the edit. Taking old values turns an edge
    /// round, which can close another cycle; taking a message late removes its edges.
    fn cures(&self, edit: Edit, group: &[usize]) -> bool {
        let edited = self.edges.iter().filter_map(|edge| {
            let (before, after) = (edge.before.index(), edge.after.index());
            match edit.resource {
                _ if Edit::undoing(edge) != edit => Some((before, after)),
                Resource::Message(_) => None,
                _ => Some((after, before)),
            }
        });
        let members: BTreeSet<_> = group.iter().collect();
        let groups = Graph::new(self.schema.systems.len(), edited).groups();
        groups
            .iter()
            .filter(|group| group.len() > 1)
            .flatten()
            .all(|node| !members.contains(node))
    }

    /// The edit that undoes these edges, in words.
    fn wording(&self, edges: &[Edge]) -> String {
        let Edit { reader, resource } = Edit::undoing(&edges[0]);
        let (system, name) = (&self.schema[reader].name, resource.name(self.schema));
        let is_listed = |e: &Edge| {
            matches!(
                e.reason,
                Reason::ReadsComponent(_) | Reason::ReadsSingleton(_)
            )
        };
        let (from, to) = match resource {
            Resource::Message(_) => ("receives", "receives_previous"),
            _ if edges[0].reason.is_previous() => ("reads_previous", "reads"),
            _ if edges.iter().any(is_listed) => ("reads", "reads_previous"),
            _ => return format!("in `{system}`, add `{name}` to `reads_previous`"),
        };
        format!("in `{system}`, move `{name}` from `{from}` to `{to}`")
    }

    /// The reader's key behind an edge, and a sentence that names the keys at both ends.
    fn cause(&self, edge: &Edge) -> (Span, String) {
        let schema = self.schema;
        let Edit { reader, resource } = Edit::undoing(edge);
        let writer = if reader == edge.before {
            edge.after
        } else {
            edge.before
        };
        let (decl, name) = (self.ast.system(reader), resource.name(schema));
        let body = &decl.body;
        let (key, list, entry) = match edge.reason {
            Reason::ReadsComponent(_) | Reason::ReadsSingleton(_) => {
                ("reads", &body.reads[..], name)
            }
            Reason::PreviousComponent(_) | Reason::PreviousSingleton(_) => {
                ("reads_previous", &body.reads_previous[..], name)
            }
            Reason::Message(_) => ("receives", &body.receives[..], name),
            Reason::Each(query, _) => ("each", body.each.as_slice(), &schema[query].name),
            Reason::Query(query, _) => ("queries", &body.queries[..], &schema[query].name),
            Reason::Index(index, _) => ("reads", &body.reads[..], &schema[index].name),
        };
        let writes = if let Resource::Message(_) = resource {
            "sends"
        } else {
            "writes"
        };
        let through = if entry == name {
            String::new()
        } else {
            format!(" through `{entry}`")
        };
        let (writer, reader) = (&schema[writer].name, &schema[reader].name);
        let cause = format!("`{name}` is in `{writer}.{writes}`, and in `{reader}.{key}`{through}");
        (decl.span_in(list, &entry.text), cause)
    }
}

/// A hop's edges, grouped by the edit that undoes them.
fn edits_of(hop: &[Edge]) -> Vec<Vec<Edge>> {
    let mut edges = hop.to_vec();
    edges.sort_by_key(Edit::undoing);
    edges
        .chunk_by(|a, b| Edit::undoing(a) == Edit::undoing(b))
        .map(<[_]>::to_vec)
        .collect()
}
