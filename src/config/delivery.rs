//! The settings of sending.

use std::time::Duration;

use super::schedules::ScheduleFlags;
use crate::dispatch;
use crate::model::duration::{self, Period};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Delivery")]
pub struct DeliveryFlags {
    /// How long a delivery may be held while its webhook has no success: the cluster's, or else 72h
    #[arg(long, env = "PIXHOOK_HOLD_LIMIT")]
    pub hold_limit: Option<Period>,

    /// How long a stopping node waits for attempts in flight
    #[arg(long, env = "PIXHOOK_SHUTDOWN_GRACE", default_value = "25s", value_parser = duration::parse)]
    shutdown_grace: Duration,

    #[command(flatten)]
    schedules: ScheduleFlags,
}

impl DeliveryFlags {
    pub fn with_hold_limit(&self, hold_limit: Period) -> dispatch::Settings {
        let schedules = self.schedules.clone().into();
        dispatch::Settings { hold_limit: hold_limit.length(), shutdown_grace: self.shutdown_grace, schedules }
    }
}
