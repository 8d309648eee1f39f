//! `mecs-platform serve`.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mecs_platform::{Config, IpNet, Server, Service, Settings, Stores};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Args)]
pub struct Serve {
    /// The file that names the games, the limits and the retention
    #[arg(long, env = "MECS_PLATFORM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where to serve HTTP
    #[arg(
        long,
        env = "MECS_PLATFORM_LISTEN",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:7700"
    )]
    listen: SocketAddr,
    /// Where to keep the SQLite file, without Redis and Postgres
    #[arg(
        long,
        env = "MECS_PLATFORM_DATA",
        value_name = "FOLDER",
        default_value = "platform-data"
    )]
    data: PathBuf,
    /// Keeps shared state in Redis
    #[arg(
        long,
        env = "MECS_PLATFORM_REDIS",
        value_name = "URL",
        requires = "postgres",
        hide_env_values = true
    )]
    redis: Option<String>,
    /// Keeps durable data in Postgres
    #[arg(
        long,
        env = "MECS_PLATFORM_POSTGRES",
        value_name = "URL",
        requires = "redis",
        hide_env_values = true
    )]
    postgres: Option<String>,
    /// Runs only these, separated by commas
    #[arg(long, env = "MECS_PLATFORM_SERVICES", value_delimiter = ',', value_parser = service())]
    services: Vec<Service>,
    /// The operator's credential, of at least 32 characters. Other users can see a flag, so prefer the variable
    #[arg(
        long,
        env = "MECS_PLATFORM_OPERATOR_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    operator_token: Option<String>,
    /// How game servers reach the platform [default: at --listen]
    #[arg(long, env = "MECS_PLATFORM_URL")]
    url: Option<String>,
    /// The addresses or networks of the proxies whose X-Forwarded-For is believed, separated by commas
    #[arg(long, env = "MECS_PLATFORM_TRUSTED_PROXIES", value_name = "LIST", value_delimiter = ',', value_parser = network)]
    trusted_proxies: Vec<IpNet>,
    /// Refused, since ignoring the variable would make all players share one throttle
    #[arg(long, env = "MECS_PLATFORM_BEHIND_PROXY", hide = true)]
    behind_proxy: bool,
    /// Where to serve /metrics with no credential [default: only at --listen, for the operator]
    #[arg(long, env = "MECS_PLATFORM_METRICS_LISTEN", value_name = "ADDRESS")]
    metrics_listen: Option<SocketAddr>,
    /// The name or address at which players reach this machine's game servers [default: 127.0.0.1]
    #[arg(long, env = "MECS_PLATFORM_GAME_HOST", value_name = "HOST")]
    game_host: Option<String>,
    /// The address that game servers bind [default: loopback if --game-host is, or else all]
    #[arg(long, env = "MECS_PLATFORM_GAME_BIND", value_name = "IP")]
    game_bind: Option<IpAddr>,
    /// The UDP ports of game servers [default: any]
    #[arg(long, env = "MECS_PLATFORM_GAME_PORTS", value_name = "FIRST-LAST", value_parser = ports)]
    game_ports: Option<RangeInclusive<u16>>,
    /// The region of the game servers that this process starts [default: they take any match]
    #[arg(long, env = "MECS_PLATFORM_REGION", value_name = "NAME")]
    region: Option<String>,
    /// The Kubernetes API of games that name an Agones fleet. In a pod: https://kubernetes.default.svc
    #[allow(rustdoc::bare_urls, reason = "this is help text")]
    #[arg(long, env = "MECS_PLATFORM_KUBERNETES", value_name = "URL")]
    kubernetes: Option<String>,
    /// The folder with a service account's token, namespace and ca.crt [default: the pod's]
    #[arg(long, env = "MECS_PLATFORM_KUBERNETES_ACCOUNT", value_name = "FOLDER")]
    kubernetes_account: Option<PathBuf>,
    /// error, warn, info, or debug for every request
    #[arg(
        long,
        env = "MECS_PLATFORM_LOG",
        value_name = "LEVEL",
        default_value = "info"
    )]
    log: Level,
    /// Logs a JSON object on each line
    #[arg(long, env = "MECS_PLATFORM_LOG_JSON")]
    log_json: bool,
    /// Also stops when standard input closes, as a pipe does when the program that started this one ends
    #[arg(long)]
    stop_with_stdin: bool,
}

pub fn serve(flags: Serve) -> Result<(), Box<dyn Error>> {
    let filter = Targets::new()
        .with_target("mecs_platform", flags.log)
        .with_default(Level::ERROR);
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_writer(std::io::stderr);
    let lines = lines.log_internal_errors(false);
    let lines = if flags.log_json {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();

    let stop_with_stdin = flags.stop_with_stdin;
    let settings = flags.settings()?;
    let signals = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    // Before any game server starts, so that no signal leaves one behind.
    let interrupted = signals.block_on(async { interruption() })?;
    let server = Server::start(settings)?;
    let metrics = server.metrics_address().map(|address| address.to_string());
    tracing::info!(url = server.url(), metrics, "serving");
    signals.block_on(async {
        tokio::select! {
            () = interrupted => {}
            () = end_of_input(), if stop_with_stdin => {}
        }
    });
    tracing::info!("stopping");
    server.stop();
    Ok(())
}

impl Serve {
    fn settings(self) -> Result<Settings, Box<dyn Error>> {
        if self.behind_proxy {
            return Err("`--behind-proxy` let anyone claim any address: name the proxies instead, as in `--trusted-proxies 127.0.0.1`".into());
        }
        let mut settings = Settings::embedded(self.data);
        if let Some(path) = self.config {
            settings.config = Config::from_file(path)?;
        }
        if let Some((redis, postgres)) = self.redis.zip(self.postgres) {
            settings.stores = Stores::External { redis, postgres };
        }
        if !self.services.is_empty() {
            settings.services = self.services;
        }
        if let Some(host) = self.game_host {
            settings.game_bind = match host.parse::<IpAddr>() {
                Ok(address) if address.is_loopback() => address,
                Err(_) if host.eq_ignore_ascii_case("localhost") => Ipv4Addr::LOCALHOST.into(),
                Ok(IpAddr::V6(_)) => Ipv6Addr::UNSPECIFIED.into(),
                _ => Ipv4Addr::UNSPECIFIED.into(),
            };
            settings.game_host = host;
        }
        settings.game_bind = self.game_bind.unwrap_or(settings.game_bind);
        settings.game_ports = self.game_ports;
        settings.listen = self.listen;
        settings.operator_token = self.operator_token.map(|token| token.trim().to_owned());
        settings.url = self.url;
        settings.trusted_proxies = self.trusted_proxies;
        settings.metrics_listen = self.metrics_listen;
        settings.region = self.region;
        settings.kubernetes = self.kubernetes;
        if let Some(folder) = self.kubernetes_account {
            settings.kubernetes_account = folder;
        }
        Ok(settings)
    }
}

fn service() -> impl TypedValueParser<Value = Service> {
    let services = || Service::ALL.iter().copied();
    PossibleValuesParser::new(services().map(Service::name)).try_map(move |name| {
        let found = services().find(|service| service.name() == name);
        found.ok_or("there is no such service")
    })
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let address = |_| text.parse::<IpAddr>().map(IpNet::from);
    (text.parse().or_else(address)).map_err(|_| "write an address or a network, like 10.0.0.0/8")
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write a range like 7701-7799"),
    }
}

async fn end_of_input() {
    let (ended, end) = tokio::sync::oneshot::channel();
    // A runtime would wait for a blocking task of its own, and a read cannot be cancelled.
    std::thread::spawn(|| ended.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())));
    let _ = end.await;
}

#[cfg(unix)]
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    use std::io::IsTerminal;
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    // A closed terminal stops it too. Catching that with no terminal would undo `nohup`.
    let mut hangup = signal(match std::io::stderr().is_terminal() {
        true => SignalKind::hangup(),
        false => SignalKind::terminate(),
    })?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
