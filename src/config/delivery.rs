//! The settings of sending.

use std::time::Duration;

use super::schedules::ScheduleFlags;
use crate::dispatch;
use crate::model::duration;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Delivery")]
pub struct DeliveryFlags {
    /// How long a delivery may be held while its webhook has no success
    #[arg(long, env = "PIXHOOK_HOLD_LIMIT", default_value = "72h", value_parser = duration::parse)]
    hold_limit: Duration,

    /// How long a stopping node waits for attempts in flight
    #[arg(long, env = "PIXHOOK_SHUTDOWN_GRACE", default_value = "25s", value_parser = duration::parse)]
    shutdown_grace: Duration,

    #[command(flatten)]
    schedules: ScheduleFlags,
}

impl From<DeliveryFlags> for dispatch::Settings {
    fn from(flags: DeliveryFlags) -> Self {
        Self { hold_limit: flags.hold_limit, shutdown_grace: flags.shutdown_grace, schedules: flags.schedules.into() }
    }
}
