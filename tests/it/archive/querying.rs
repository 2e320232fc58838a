//! What another program finds in the files.

use super::*;

const MANUAL: &str = include_str!("../../../docs/retention.md");

#[tokio::test]
async fn the_manuals_query_lists_each_attempt() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    shop.receiver.script([Answer::Status(500)]);
    let mut event = paid_event(shop.merchant.account_id);
    event["payload"]["end_to_end_id"] = json!("E1");
    shop.api.publish_event(event).await;
    let _node = worker(&shop.db, &[("PIXHOOK_ARCHIVE_URL", &folder.url()), ("PIXHOOK_OWEM_RETRY_DELAYS", "1s")]).await;
    shop.wait_until_archived().await;

    let query = MANUAL.split_once("```sql").unwrap().1.split_once("```").unwrap().0;
    let rows = folder.duckdb(query).await;
    assert_eq!(rows.iter().map(|row| text(&row["answer"])).collect::<Vec<_>>(), ["500", "200"]);
    assert_eq!((&rows[0]["end_to_end_id"], &rows[0]["amount"]), (&json!("E1"), &json!("300000")));
    assert_eq!(rows[0]["url"], shop.receiver.url());

    for column in folder.duckdb("SELECT column_name FROM (DESCRIBE archive) WHERE column_name <> 'day'").await {
        assert!(MANUAL.contains(&format!("`{}`", text(&column["column_name"]))), "{column}");
    }
}

#[tokio::test]
async fn pyarrow_opens_the_folder_as_the_manual_shows_and_fastparquet_reads_the_same() {
    const COMPARE: &str = "
import fastparquet, glob, json
frame = fastparquet.ParquetFile(glob.glob('day=*/*.parquet')[0]).to_pandas()
print(json.dumps([[table[name].to_pylist(), list(frame[name])] for name in ['id', 'txid', 'payload']]))";
    let (shop, folder) = (Shop::open().await, Folder::new());
    shop.api.publish_event(payer_event(shop.merchant.account_id, CPF, "one")).await;
    let _node = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;

    let example = MANUAL.split_once("```python").unwrap().1.split_once("```").unwrap().0;
    let mut python = Program::new("python3").args(["-c", &format!("{example}{COMPARE}")]);
    python.command.current_dir(folder.path());
    let columns = python.run().await.json();
    assert!(columns.as_array().unwrap().iter().all(|both| both[0] == both[1]), "{columns}");
    assert_eq!(columns[1][0], json!(["tx-one"]));
    let encodings =
        "SELECT DISTINCT unnest(split(encodings, ', ')) AS name FROM parquet_metadata('*/*.parquet') ORDER BY 1";
    assert_eq!(folder.duckdb(encodings).await, ["PLAIN", "RLE", "RLE_DICTIONARY"].map(|name| json!({"name": name})));
}

#[tokio::test]
async fn events_go_to_their_own_days_folder_and_a_pending_one_stays() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    shop.merchant.webhook_with(&format!("{}/paused", shop.receiver.url()), json!({"is_active": false})).await;
    shop.publish(1).await;
    // These are the last microsecond of 2026-02-28 and the first of the next day. Large payloads fill three row groups.
    shop.db
        .execute(
            "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, external_id, payload)
             SELECT (start || lpad(to_hex(n), 12, '0'))::uuid, 9, 1, at::timestamptz, 'CashIn', start || n,
                    convert_to(json_build_object('text', repeat('x', size))::text, 'UTF8')
             FROM (VALUES ('019ca6b1-dbff-7ffc-8000-', '2026-02-28 23:59:59.999999Z', 1),
                          ('019ca6b1-dc00-7000-8000-', '2026-03-01Z', 60000)) day (start, at, size),
                  generate_series(1, 600) n",
        )
        .await;
    let _node = folder.worker(&shop.db).await;
    shop.db.wait_for_count("events", 1).await;

    let days = "SELECT day, count(*) AS events, bool_and(make_timestamp(epoch_us(inserted_at))::date = day) AS agree
                FROM archive GROUP BY day ORDER BY day";
    let expected = ["2026-02-28", "2026-03-01"].map(|day| json!({"day": day, "events": 600, "agree": true}));
    assert_eq!(folder.duckdb(days).await, expected);
    let groups = "SELECT count(DISTINCT row_group_id) AS groups FROM parquet_metadata('day=2026-03-01/*.parquet')";
    assert_eq!(folder.duckdb(groups).await[0]["groups"], 3);
    let last = folder.find(&["--external-id", "019ca6b1-dc00-7000-8000-600", "--json"]).await.json();
    assert_eq!(last[0]["id"], "019ca6b1-dc00-7000-8000-000000000258");
}
