//! Troubles that endpoints have, and what each must and must not cost the others.

use std::time::Duration;

use rand::RngExt;

use super::Behaviour::{self, Answers, Limits};
use super::World;
use crate::dispatch::scheduler::Feedback;
use crate::dispatch::scheduler::endpoint_state::FIRST_CAP;

const SLOTS: usize = 4_096;
const AT_ONCE: Duration = Duration::ZERO;
const TIMEOUT: Duration = seconds(30);
const HEALTHY: Behaviour = Answers(Feedback::Accepted, millis(20));
const HANGS: Behaviour = Answers(Feedback::Overloaded, TIMEOUT);

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Adds merchants that answer one event each and then all begin to hang, with `events` more each.
fn cloud_outage(world: &mut World, merchants: i64, events: usize) {
    let failing: Vec<usize> = (0..merchants).map(|account_id| world.add(100 + account_id, HEALTHY)).collect();
    failing.iter().for_each(|&receiver| world.publish(receiver, 1, millis(500)));
    world.run_for(millis(600));
    for receiver in failing {
        world.receivers[receiver].behaviour = HANGS;
        world.publish(receiver, events, millis(200));
    }
}

#[test]
fn slow_endpoints_under_half_the_slots_delay_no_prompt_one() {
    for (seed, events) in [(1, 3), (2, 20)] {
        let mut world = World::new(SLOTS, seed);
        let (busy, newcomer) = (world.add(1, HEALTHY), world.add(2, HEALTHY));
        world.publish(busy, 200 * 70, seconds(70));
        cloud_outage(&mut world, 2_047, events);
        world.run_for(seconds(5));
        world.publish(newcomer, 1, AT_ONCE);
        world.run_for(seconds(70));

        assert!(world.receivers[busy].longest_wait() < millis(50));
        assert_eq!(world.receivers[newcomer].longest_wait(), Duration::ZERO);
    }
}

#[test]
fn beyond_half_a_prompt_endpoint_waits_one_time_out_at_most_and_nobody_starves() {
    let mut world = World::new(SLOTS, 3);
    let healthy = world.add(1, HEALTHY);
    world.publish(healthy, 5 * 300, seconds(300));
    cloud_outage(&mut world, 10_000, 3);
    world.run_for(seconds(600));

    let longest_wait = world.receivers[healthy].longest_wait();
    assert!(longest_wait <= TIMEOUT, "{longest_wait:?}");
    assert!(world.receivers.iter().all(|receiver| receiver.held.is_empty()));
}

#[test]
fn slow_errors_raise_no_cap() {
    for feedback in [Feedback::Overloaded, Feedback::Rejected] {
        let mut world = World::new(SLOTS, 4);
        let healthy = world.add(1, HEALTHY);
        world.publish(healthy, 20 * 300, seconds(300));
        for number in 0..8 {
            let slow = world.add(10 + number / 2, Answers(feedback, seconds(29)));
            world.publish(slow, 3_000, seconds(300));
        }
        world.run_for(seconds(301));

        assert_eq!(world.receivers[healthy].longest_wait(), Duration::ZERO);
        assert!(world.receivers[1..].iter().all(|slow| slow.most_in_flight == FIRST_CAP));
    }
}

#[test]
fn slow_webhooks_do_not_delay_a_prompt_one_of_their_own_account_on_a_small_node() {
    let mut world = World::new(64, 5);
    for _ in 0..2 {
        let slow = world.add(1, Answers(Feedback::Accepted, seconds(4)));
        world.publish(slow, 2_000, AT_ONCE);
    }
    world.run_for(seconds(20));
    let healthy = world.add(1, HEALTHY);
    world.publish(healthy, 200, seconds(50));
    world.run_for(seconds(51));
    assert!(world.receivers[healthy].longest_wait() < millis(50));
}

#[test]
fn an_endpoint_that_always_asks_for_a_rest_gets_one_request_after_each() {
    let mut world = World::new(SLOTS, 6);
    let refusing = world.add(1, Answers(Feedback::TooManyRequests { rest: seconds(60) }, millis(5)));
    world.publish(refusing, 2_000, AT_ONCE);
    world.run_for(seconds(630));
    assert_eq!(world.receivers[refusing].refusals, FIRST_CAP + 10);
}

#[test]
fn a_limited_receiver_gets_most_of_its_rate_and_few_refusals() {
    for (per_second, burst, events) in [(5.0, 5.0, 200), (100.0, 20.0, 10_000), (20.0, 0.0, 1_000)] {
        let mut world = World::new(SLOTS, 7);
        let limited = world.add(1, Limits { per_second, burst });
        world.publish(limited, events, AT_ONCE);
        world.run_for(seconds(3_600));

        let limited = &world.receivers[limited];
        let rate = events as f64 / limited.longest_wait().as_secs_f64();
        assert!(limited.refusals < events / 8, "{} refusals at {per_second} a second", limited.refusals);
        assert!(rate > per_second * 0.3, "{rate} of {per_second} a second");
    }
}

#[test]
fn a_burst_to_an_endpoint_that_takes_a_second_ends_within_a_minute() {
    let mut world = World::new(SLOTS, 8);
    let endpoint = world.add(1, Answers(Feedback::Accepted, millis(1_100)));
    world.publish(endpoint, 5_000, AT_ONCE);
    world.run_for(seconds(60));
    assert!(world.receivers[endpoint].longest_wait() < seconds(30));
}

#[test]
fn slow_endpoints_get_their_turns_on_a_node_that_prompt_ones_keep_full() {
    let mut world = World::new(64, 9);
    for account_id in 0..100 {
        let prompt = world.add(account_id, Answers(Feedback::Accepted, millis(900)));
        world.publish(prompt, 1_000, seconds(100));
    }
    let slow = world.add(100, Answers(Feedback::Accepted, seconds(2)));
    world.publish(slow, 20, AT_ONCE);
    world.run_for(seconds(100));

    assert!(world.receivers[slow].longest_wait() < seconds(60));
    let is_served = |receiver: &super::Receiver| receiver.last_request_at > seconds(90);
    assert!(world.receivers[..100].iter().all(is_served));
}

#[test]
fn thousands_of_endpoints_of_every_kind_keep_their_limits_and_all_drain() {
    let behaviours = [
        HEALTHY,
        HANGS,
        Answers(Feedback::Accepted, seconds(4)),
        Answers(Feedback::Rejected, millis(5)),
        Answers(Feedback::Unreachable, millis(50)),
        Answers(Feedback::TooManyRequests { rest: seconds(7) }, millis(5)),
        Limits { per_second: 2.0, burst: 1.0 },
    ];
    for (seed, slots) in [(10, 16), (11, 256), (12, SLOTS)] {
        let mut world = World::new(slots, seed);
        let mut published = 0;
        for _ in 0..3_000 {
            let account_id = world.random.random_range(0..500);
            let receiver = world.add(account_id, HEALTHY);
            if world.random.random_bool(0.1) {
                world.receivers[receiver].webhook.max_concurrency = Some(world.random.random_range(1..5));
            }
        }
        for _ in 0..3 {
            for receiver in 0..world.receivers.len() {
                world.receivers[receiver].behaviour = behaviours[world.random.random_range(0..behaviours.len())];
                let events = if world.random.random_bool(0.01) { 100 } else { world.random.random_range(0..4) };
                world.publish(receiver, events, seconds(20));
                published += events;
            }
            world.run_for(seconds(90));
        }
        world.run_for(Duration::from_hours(12));

        assert_eq!(world.receivers.iter().map(|receiver| receiver.waits.len()).sum::<usize>(), published);
        assert_eq!(world.policy.in_flight(), 0);
        assert!(!world.policy.has_candidates());
    }
}
