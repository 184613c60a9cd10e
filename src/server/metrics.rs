//! Prometheus metrics.

use std::{fmt, sync::Arc};

use axum::{Router, response::IntoResponse, routing::get};
use http::{Method, StatusCode, header::CONTENT_TYPE};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric, text::encode},
    metrics::{
        MetricType,
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
    },
    registry::Registry,
};

use crate::{reload::Live, site::downloaded_skill};

pub struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    downloads: Family<[(&'static str, String); 1], Counter>,
}

impl Metrics {
    pub fn new(live: Arc<Live>) -> Arc<Self> {
        let mut registry = Registry::with_prefix("skillwell");
        let (requests, downloads) = (Family::default(), Family::default());
        registry.register("requests", "Responses, by status", requests.clone());
        registry.register(
            "downloads",
            "Whole downloads of a skill's archive or SKILL.md",
            downloads.clone(),
        );
        registry.register_collector(Box::new(SiteFigures(live)));
        Arc::new(Self { registry, requests, downloads })
    }

    /// Only a 200 counts as a download, so a client cannot make up label values.
    pub(super) fn count(&self, method: &Method, path: &str, status: StatusCode) {
        self.requests.get_or_create(&[("status", status.as_u16())]).inc();
        if let Some(skill) =
            downloaded_skill(path).filter(|_| method == Method::GET && status == StatusCode::OK)
        {
            self.downloads.get_or_create(&[("skill", skill.to_string())]).inc();
        }
    }

    pub fn router(self: Arc<Self>) -> Router {
        let report = move || async move {
            let mut text = String::new();
            match encode(&mut text, &self.registry) {
                Ok(()) => (
                    [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
                    text,
                )
                    .into_response(),
                Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            }
        };
        Router::new().route("/metrics", get(report))
    }
}

/// Read at the moment of a scrape.
struct SiteFigures(Arc<Live>);

impl Collector for SiteFigures {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let figures = self.0.status.figures();
        let gauge = |value: usize| ConstGauge::new(value as f64);
        let metrics: [(&str, &str, &dyn EncodeMetric); 6] = [
            ("skills", "Skills being served.", &gauge(self.0.site().packages().len())),
            (
                "skills_withheld",
                "Skills that an error keeps from being served as they are on disk.",
                &gauge(figures.withheld),
            ),
            ("reloads", "Changes that were published.", &ConstCounter::new(figures.reloads)),
            (
                "scan_failures",
                "Scans that a missing or stalled root cut short.",
                &ConstCounter::new(figures.failures),
            ),
            ("roots_up", "1 while every root answers.", &gauge(figures.roots_answer.into())),
            (
                "last_good_scan_age_seconds",
                "Time since a scan last finished.",
                &ConstGauge::new(figures.last_good_scan.elapsed().as_secs_f64()),
            ),
        ];
        for (name, help, metric) in metrics {
            metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)?;
        }
        let mut family = encoder.encode_descriptor(
            "diagnostics",
            "Problems in the last scan.",
            None,
            MetricType::Gauge,
        )?;
        for (severity, count) in figures.diagnostics {
            gauge(count).encode(family.encode_family(&[("severity", severity.name())])?)?;
        }
        Ok(())
    }
}

impl fmt::Debug for SiteFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.status.figures().fmt(f)
    }
}
