//! Runs tasks on several threads while the contexts are lent out.

use super::alone::{Call, Ending, borrow};
use super::waits::Waits;
use super::{Loans, Task};
use crate::{ContextSet, Failure};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

struct Job<'a, X> {
    /// Locked once, by the thread that runs it.
    work: Mutex<(&'a mut Task, X, Option<Ending>)>,
    /// The later jobs that wait for it.
    next: &'a [usize],
    waits: AtomicUsize,
    /// One that it waits for has failed, panicked or been cancelled.
    cancelled: AtomicBool,
}

struct Stage<'a, X, A> {
    jobs: Vec<Job<'a, X>>,
    loans: Loans,
    around: A,
}

/// Runs each task inside `around`, on rayon's threads and this one. A task waits for each earlier
/// one that it clashes with or that can fail, and has no ending if that did not end well.
pub(crate) fn run_together<X: Send>(
    parts: &mut (impl ContextSet + 'static),
    mut tasks: Vec<(&mut Task, X)>,
    around: impl Fn(&mut X, Call<'_>) -> Result<(), Failure> + Sync,
) -> Vec<Option<Ending>> {
    let Some((first, _)) = tasks.first() else { return Vec::new() };
    let claims = tasks.iter().map(|(task, _)| &task.claims);
    let known = first.waits.clone().filter(|waits| waits.is_for(claims.clone()));
    let known = known.unwrap_or_else(|| Arc::new(Waits::of(claims.cloned().collect())));
    tasks[0].0.waits = Some(Arc::clone(&known));
    let (next, waits) = (&known.next, &known.counts);
    let mut loans = Loans::default();
    borrow(parts, tasks.iter().map(|(task, _)| &*task.claims), &mut loans);
    let jobs = tasks.into_iter().zip(next).zip(waits).map(|(((task, extra), next), &waits)| Job {
        work: Mutex::new((task, extra, None)),
        next,
        waits: waits.into(),
        cancelled: false.into(),
    });
    let stage = Stage { jobs: jobs.collect(), loans, around };

    if rayon::current_num_threads() == 1 {
        // SAFETY: a job waits only for earlier ones.
        (0..waits.len()).for_each(|job| unsafe { stage.run(job) });
    } else {
        let ready = (0..waits.len()).filter(|&job| waits[job] == 0);
        rayon::in_place_scope(|scope| {
            // SAFETY: these jobs wait for none.
            unsafe { stage.work(scope, stage.share_out(scope, ready)) };
        });
    }
    let works = stage.jobs.into_iter().map(|job| job.work.into_inner());
    works.map(|work| work.unwrap_or_else(PoisonError::into_inner).2).collect()
}

/// Each method requires that every job which the given ones wait for has ended.
impl<X: Send, A: Fn(&mut X, Call<'_>) -> Result<(), Failure> + Sync> Stage<'_, X, A> {
    /// Keeps the first of these jobs for this thread, and offers the rest to the others.
    unsafe fn share_out<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        mut ready: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let own = ready.next()?;
        // SAFETY: the caller promises the same.
        ready.for_each(|job| scope.spawn(move |scope| unsafe { self.work(scope, Some(job)) }));
        Some(own)
    }

    unsafe fn work<'s>(&'s self, scope: &rayon::Scope<'s>, mut own: Option<usize>) {
        while let Some(job) = own {
            // SAFETY: the caller vouches for the first job, and `share_out` picked any later one.
            unsafe { self.run(job) };
            let ready = (self.jobs[job].next.iter().copied())
                .filter(|&later| self.jobs[later].waits.fetch_sub(1, Ordering::AcqRel) == 1);
            // SAFETY: this was the last job that those waited for.
            own = unsafe { self.share_out(scope, ready) };
        }
    }

    unsafe fn run(&self, job: usize) {
        let job = &self.jobs[job];
        let (task, extra, ending) = &mut *job.work.lock().unwrap_or_else(PoisonError::into_inner);
        if !job.cancelled.load(Ordering::Relaxed) {
            // SAFETY: the parts are borrowed and unused until the stage is over. Each task that
            // clashes with this one has ended or waits for it, and `waits` orders their accesses.
            let mut call = || unsafe { task.body.run(&self.loans) };
            *ending = Some(catch_unwind(AssertUnwindSafe(|| (self.around)(extra, &mut call))));
        }
        if !matches!(ending, Some(Ok(Ok(())))) {
            let later = job.next.iter().map(|&later| &self.jobs[later]);
            later.for_each(|later| later.cancelled.store(true, Ordering::Relaxed));
        }
    }
}
