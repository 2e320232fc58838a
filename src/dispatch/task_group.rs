//! Tasks that are stopped together.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub struct TaskGroup {
    tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl TaskGroup {
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Tells the tasks to stop, and waits until they have.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.ended().await;
    }

    pub async fn ended(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Sleeps, and says whether to go on. Stopping cuts the sleep short.
    pub async fn sleep(&self, duration: Duration) -> bool {
        self.stopping.run_until_cancelled(tokio::time::sleep(duration)).await.is_some()
    }
}
