//! The commands that only read definitions.

use std::fs;
use std::path::Path;

use clap::ValueEnum;
use tool_runtime_catalogue::{Catalogue, Manifest, indent_json, labels};
use tool_runtime_core::check::{Concern, Report};
use tool_runtime_core::{Tool, Toolset, Value};

use super::arguments::{Check, Docs, Format};
use super::console::{self, BOLD, DIM, GREEN, PLAIN, RED, YELLOW, print};
use super::model::{Model, with_providers};
use super::{Cli, Failure};

pub(super) fn list(tools: &Toolset) -> Result<(), Failure> {
    let width = tools.iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    for tool in tools {
        let summary: Vec<_> =
            tool.description().lines().take_while(|line| !line.trim().is_empty()).collect();
        print(BOLD, &format!("{:width$}", tool.name()))?;
        print(PLAIN, &format!("  {}  ", summary.join(" ")))?;
        print(DIM, &format!("[{}]\n", labels(tool).join(", ")))?;
    }
    Ok(())
}

pub(super) fn find<'a>(tools: &'a Toolset, name: &str) -> Result<&'a Tool, Failure> {
    tools.find(name).map_err(|error| Failure::Usage(error.to_string()))
}

pub(super) fn schema(
    tools: &Toolset,
    name: Option<&str>,
    model: Option<Model>,
) -> Result<(), Failure> {
    let tool = name.map(|name| find(tools, name)).transpose()?;
    let declared = model.map(|model| model.offline().declare(tools, None, 0)).transpose();
    let json = match (tool, declared.map_err(|error| Failure::Negative(error.to_string()))?) {
        (Some(tool), None) => tool.schema().json().to_owned(),
        (None, None) => {
            let named =
                |tool: &Tool| format!("{}:{}", Value::from(tool.name()), tool.schema().json());
            format!("{{{}}}", tools.iter().map(named).collect::<Vec<_>>().join(","))
        }
        (None, Some(all)) => format!("[{}]", all.entries().collect::<Vec<_>>().join(",")),
        (Some(tool), Some(all)) => {
            let own = all.tools.into_iter().find(|entry| entry.name == tool.name());
            let shared =
                || format!("`{}` has no definition of its own for this model", tool.name());
            own.ok_or_else(|| Failure::Negative(shared()))?.json
        }
    };
    Ok(print(PLAIN, &(indent_json(&json) + "\n"))?)
}

pub(super) fn docs(cli: &Cli, Docs { format, output, check, model }: Docs) -> Result<(), Failure> {
    let mut catalogue = Catalogue::new(&cli.tools).title(&cli.title).about(&cli.about);
    if !model.is_empty() {
        if let Some(error) = report(&cli.tools, &model).errors.pop() {
            return Err(Failure::Negative(error));
        }
        catalogue = with_providers(&model, |providers| catalogue.models(providers));
    }
    let by_extension = || Format::from_str(output.as_ref()?.extension()?.to_str()?, true).ok();
    let text = match format.or_else(by_extension).unwrap_or(Format::Markdown) {
        Format::Markdown => catalogue.markdown(),
        Format::Html => catalogue.html(),
        Format::Json => Manifest::new(&cli.tools).to_string(),
    };
    match output {
        None => Ok(print(PLAIN, &text)?),
        Some(path) if !check => fs::write(&path, text)
            .map_err(|error| Failure::Usage(format!("cannot write {}: {error}", path.display()))),
        Some(path) if lines(&console::read(&path)?).eq(lines(&text)) => Ok(()),
        Some(path) => Err(Failure::Negative(format!(
            "{} is out of date; run this command again without --check",
            path.display()
        ))),
    }
}

/// Without the white space that editors add to or take from the ends of lines and files.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_end().lines().map(str::trim_end)
}

fn report(tools: &Toolset, models: &[Model]) -> Report {
    match models {
        [] => tools.check(),
        models => with_providers(models, |providers| tools.check_for(providers)),
    }
}

pub(super) fn check(tools: &Toolset, check: Check) -> Result<(), Failure> {
    let report =
        check.allow.into_iter().map(Concern::from).fold(report(tools, &check.model), Report::allow);
    print_findings(&report.to_string())?;
    if !report.errors.is_empty() {
        Err(Failure::Negative("the tools cannot be offered".into()))
    } else if check.deny_advice && !report.advice.is_empty() {
        Err(Failure::Negative("there is advice; follow it, or waive it with --allow".into()))
    } else {
        Ok(())
    }
}

pub(super) fn diff(tools: &Toolset, old: &Path, new: Option<&Path>) -> Result<(), Failure> {
    let load = |path: &Path| {
        let manifest = console::read(path)?.parse::<Manifest>();
        manifest.map_err(|error| Failure::Usage(format!("{} is {error}", path.display())))
    };
    let diff = load(old)?.diff(&new.map_or_else(|| Ok(Manifest::new(tools)), load)?);
    print_findings(&diff.to_string())?;
    match diff.is_breaking() {
        true => Err(Failure::Negative("there are breaking changes".into())),
        false => Ok(()),
    }
}

/// Prints lines, and colours the verdicts that they begin with.
fn print_findings(text: &str) -> Result<(), Failure> {
    let verdicts = [("error:", RED), ("breaking:", RED), ("advice:", YELLOW), ("safe:", GREEN)];
    for line in text.lines() {
        let verdict = verdicts.into_iter().find(|(verdict, _)| line.starts_with(verdict));
        let (verdict, style) = verdict.unwrap_or(("", PLAIN));
        print(style, verdict)?;
        print(PLAIN, &format!("{}\n", &line[verdict.len()..]))?;
    }
    Ok(())
}
