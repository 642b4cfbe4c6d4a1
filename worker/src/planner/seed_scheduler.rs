//! Says which seed is walked next. A walk takes kilobytes, so those of a long list do not all begin at once.

use std::collections::{BTreeSet, HashMap, VecDeque};

/// Even where each is a single page, they keep over thirty workers busy.
const MAX_WALKS: usize = 2048;

#[derive(Default)]
pub(super) struct SeedScheduler {
    hosts: Vec<Host>,
    /// By the seed's position.
    host_of: Vec<usize>,
    /// The hosts with seeds left, those with the fewest walks first, so that a slow one cannot take every place.
    turns: BTreeSet<(usize, usize)>,
    walks: usize,
}

#[derive(Default)]
struct Host {
    waiting: VecDeque<usize>,
    walks: usize,
}

impl SeedScheduler {
    /// `names` are those of the seeds' hosts.
    pub(super) fn new(names: Vec<Option<String>>) -> Self {
        let mut scheduler = Self::default();
        let mut numbers = HashMap::new();
        for (position, name) in names.into_iter().enumerate() {
            let host = *numbers.entry(name).or_insert_with(|| {
                scheduler.hosts.push(Host::default());
                scheduler.hosts.len() - 1
            });
            scheduler.hosts[host].waiting.push_back(position);
            scheduler.host_of.push(host);
            scheduler.turns.insert((0, host));
        }
        scheduler
    }

    /// The position of a seed whose walk begins now.
    pub(super) fn next(&mut self) -> Option<usize> {
        let &(walks, host) = self.turns.first().filter(|_| self.walks < MAX_WALKS)?;
        let position = self.hosts[host].waiting.pop_front();
        self.set_walks(host, walks + 1);
        position
    }

    pub(super) fn end(&mut self, position: usize) {
        let host = self.host_of[position];
        self.set_walks(host, self.hosts[host].walks - 1);
    }

    pub(super) fn is_over(&self) -> bool {
        self.walks == 0 && self.turns.is_empty()
    }

    /// Seeds whose walk has not begun.
    pub(super) fn backlog(&self) -> usize {
        self.turns.iter().map(|(_, host)| self.hosts[*host].waiting.len()).sum()
    }

    fn set_walks(&mut self, number: usize, walks: usize) {
        let host = &mut self.hosts[number];
        self.turns.remove(&(host.walks, number));
        (self.walks, host.walks) = (self.walks - host.walks + walks, walks);
        if !host.waiting.is_empty() {
            self.turns.insert((walks, number));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_whose_walks_never_end_holds_up_no_other_and_every_seed_begins_once() {
        let names = (0..20_000).map(|position| Some(if position < 10_000 { "slow" } else { "quick" }.to_owned()));
        let mut scheduler = SeedScheduler::new(names.collect());
        let mut begun = Vec::from_iter(std::iter::from_fn(|| scheduler.next()));
        let mut ended = 0;
        assert_eq!((begun.len(), scheduler.backlog()), (MAX_WALKS, 20_000 - MAX_WALKS));
        for is_due in [|position| position >= 10_000, |position| position < 10_000] {
            while let Some(at) = begun.iter().rposition(|position| is_due(*position)) {
                scheduler.end(begun.swap_remove(at));
                ended += 1;
                begun.extend(scheduler.next());
            }
            assert!(ended == 10_000 || ended == 20_000, "{ended}");
        }
        assert_eq!((ended, scheduler.next()), (20_000, None));
    }
}
