//! Sets tool-runtime beside its peers and a hand-written floor. See `docs/performance.md`.

mod billing;
mod builds;
mod cases;
mod client;
mod mock;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use cases::Case;
use table::Row;

#[derive(Parser)]
struct Arguments {
    /// Only the rows whose label starts with this text
    filter: Option<String>,
    /// Only these tables
    #[arg(long, value_delimiter = ',', default_value = "goals,interfaces,builds", value_parser = ["goals", "interfaces", "builds"])]
    tables: Vec<String>,
    /// Only these clients
    #[arg(long, value_delimiter = ',')]
    clients: Vec<String>,
    /// How often to run each case; the median is reported
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    repeats: u8,
    /// Put the tables and the chart into the manual
    #[arg(long, conflicts_with_all = ["filter", "clients"])]
    write: bool,
}

impl Arguments {
    fn wants(&self, label: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| label.starts_with(filter))
    }

    async fn measure_all(&self, cases: Vec<Case>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for case in cases.iter().filter(|case| case.rows.iter().any(|row| self.wants(&row.label))) {
            let measured = self.measure(case).await.with_context(|| case.rows[0].label.clone())?;
            rows.extend(measured.into_iter().inspect(|row| print!("{}", row.markdown())));
        }
        Ok(rows)
    }

    /// The clients take turns, so that a slow spell of the machine falls on all of them.
    async fn measure(&self, case: &Case) -> Result<Vec<Row>> {
        let mut samples = vec![BTreeMap::<_, Vec<f64>>::new(); case.rows.len()];
        let chosen = case
            .clients
            .iter()
            .filter(|name| self.clients.is_empty() || self.clients.iter().any(|c| c == *name));
        for &client in (0..self.repeats).flat_map(|_| chosen.clone()) {
            let outcome = client::run(client, &case.job, &case.script).await?;
            if client == "ours" && !case.job.at_once {
                ensure!(outcome.log.connections <= 1, "the connection was not reused");
                ensure!(outcome.log.http2 == case.script.tls, "HTTP/2 was offered and not used");
            }
            for (row, samples) in case.rows.iter().zip(&mut samples) {
                samples.entry(client).or_default().push((row.read)(case, &outcome)?);
            }
        }
        let median = |(client, mut samples): (_, Vec<f64>)| {
            samples.sort_by(f64::total_cmp);
            (client, samples[samples.len() / 2])
        };
        let rows = case.rows.iter().zip(samples).map(|(row, samples)| Row {
            label: row.label.clone(),
            goals: row.goals.clone(),
            figures: samples.into_iter().map(median).collect(),
        });
        Ok(rows.collect())
    }
}

/// Replaces what stands between `<!-- name -->` and the next comment.
fn write_table(page: &Path, name: &str, rows: &[Row]) -> Result<()> {
    let (text, marker) = (std::fs::read_to_string(page)?, format!("<!-- {name} -->\n"));
    let (before, rest) = text.split_once(&marker).context("the page has no place for the table")?;
    let after = &rest[rest.find("<!--").context("the table's place has no end")?..];
    let table: String = rows.iter().map(Row::markdown).collect();
    Ok(std::fs::write(
        page,
        [before, &marker, "\n", &table::heading(), &table, "\n", after].concat(),
    )?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    print!("{}", table::heading());
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs");
    for name in &arguments.tables {
        let rows = match name.as_str() {
            "goals" => arguments.measure_all(cases::main_cases()).await?,
            "interfaces" => arguments.measure_all(cases::wide_cases()).await?,
            _ if arguments.wants("One-tool app") => builds::rows()?,
            _ => continue,
        };
        if arguments.write {
            write_table(&docs.join("performance.md"), name, &rows)?;
            if name == "goals" {
                std::fs::write(docs.join("performance.svg"), table::chart(&rows))?;
            }
        }
    }
    Ok(())
}
