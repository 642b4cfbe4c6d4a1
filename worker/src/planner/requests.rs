//! Gets the visits their answers: from the previous run's pages, or by a job whose answer comes back through the log.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use pgtrawl_model::{Answer, Flaw, Request};
use pgtrawl_sources::{Observation, Reaction, is_probe};
use pgtrawl_store::{Ask, Logged, StoreError};

use super::{BATCH, PendingVisit, Planner};

/// A request that has been asked, and who waits for it.
pub(super) struct Wait {
    request: Request,
    pub(super) visits: Vec<PendingVisit>,
}

impl Planner {
    /// Answers what it can from the previous run's pages, which writes nothing, and asks for the rest.
    pub(super) async fn look_up(&mut self) -> Result<(), StoreError> {
        if self.lookups.is_empty() {
            return Ok(());
        }
        let lookups = std::mem::take(&mut self.lookups);
        let requests: Vec<&Request> = lookups.iter().map(|(request, _)| request).collect();
        let found = self.session.store.recorded(&self.recording, &requests).await?;
        for ((request, pending), recorded) in lookups.into_iter().zip(found) {
            match recorded.reused(&request, &self.recording.coverage) {
                Some(answer) => {
                    if request.recall.is_none() && !request.is_robots_txt {
                        self.reused.insert(request.key());
                    }
                    self.advance(pending, Some(answer)).await?;
                }
                None => self.ask(request).visits.push(pending),
            }
        }
        Ok(())
    }

    pub(super) fn ask(&mut self, request: Request) -> &mut Wait {
        match self.waits.entry(request.key()) {
            Entry::Occupied(wait) => wait.into_mut(),
            Entry::Vacant(wait) => {
                self.findings.admission.asks.push(Ask { is_probe: is_probe(&request), request: request.clone() });
                wait.insert(Wait { request, visits: Vec::with_capacity(1) })
            }
        }
    }

    /// Writes the admission, and delivers the answers that the run had already.
    pub(super) async fn admit(&mut self) -> Result<(), StoreError> {
        if self.findings.admission.is_empty() {
            return Ok(());
        }
        let admission = std::mem::take(&mut self.findings.admission);
        let answered = self.session.store.admit(self.session.identity.token, self.run, &admission).await?;
        if answered.len() < admission.asks.len() {
            self.session.jobs_added.notify_one();
        }
        for keys in answered.chunks(BATCH) {
            let waiting: Vec<Wait> = keys.iter().filter_map(|key| self.waits.remove(key)).collect();
            let requests: Vec<&Request> = waiting.iter().map(|wait| &wait.request).collect();
            let found = self.session.store.recorded(&self.recording, &requests).await?;
            for (wait, recorded) in waiting.into_iter().zip(found) {
                // Only a robots.txt that has just expired loses its answer.
                let answer = recorded.own.ok_or(StoreError::NotPlanner)?;
                if answer.error.is_none() {
                    self.refusals.note_served(&wait.request);
                }
                self.resume(wait, answer).await?;
            }
        }
        Ok(())
    }

    /// Delivers new answers. True if there are no more for now.
    pub(super) async fn read_log(&mut self) -> Result<bool, StoreError> {
        let page = self.session.store.answers_after(self.run, self.ordinal, BATCH).await?;
        let is_last = page.len() < BATCH;
        for logged in page {
            self.ordinal = logged.ordinal;
            self.deliver(logged).await?;
        }
        Ok(is_last)
    }

    async fn deliver(&mut self, logged: Logged) -> Result<(), StoreError> {
        let Some(wait) = self.waits.get(&logged.key) else { return Ok(()) };
        let reply = logged.answer.as_ref().and_then(|answer| answer.reply.as_ref());
        let flaw = reply.filter(|_| logged.error.is_none()).and_then(|reply| reply.reading.as_ref()?.flaw);
        let bot_check = (flaw == Some(Flaw::BotCheck)).then_some("a bot check");
        let seen = Observation {
            request: &wait.request,
            served: logged.error.is_none() && flaw.is_none(),
            refusal: logged.error.as_deref().filter(|_| logged.is_refusal).or(bot_check),
            served_before: reply.is_some(),
            is_first: logged.attempt == 1,
            is_last: logged.answer.is_some(),
        };
        if let Some(reaction) = (logged.attempt > 0).then(|| self.refusals.observe(&seen)).flatten() {
            let host = wait.request.host.clone();
            self.react(&host, reaction).await?;
        }
        match logged.answer.and_then(|answer| Some((self.waits.remove(&logged.key)?, answer))) {
            Some((wait, answer)) => self.resume(wait, answer).await,
            None => Ok(()),
        }
    }

    async fn resume(&mut self, wait: Wait, answer: Arc<Answer>) -> Result<(), StoreError> {
        for pending in wait.visits {
            self.advance(pending, Some(Arc::clone(&answer))).await?;
        }
        Ok(())
    }

    async fn react(&mut self, host: &str, reaction: Reaction) -> Result<(), StoreError> {
        let store = &self.session.store;
        let token = self.session.identity.token;
        match reaction {
            Reaction::Probe(probe) => {
                store.set_probing(token, self.run, host, true).await?;
                self.ask(*probe);
            }
            Reaction::Resume => store.set_probing(token, self.run, host, false).await?,
            Reaction::GiveUp(reason) => store.trip_breaker(token, self.run, host, &reason).await?,
        }
        Ok(())
    }
}
