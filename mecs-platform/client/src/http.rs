//! Requests and answers.

use std::io::Read;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, Response, Uri};

use crate::Error;
use crate::protocol::{OPERATOR_HEADER, Problem, Secret};

/// Longer than the platform holds a join back.
const TIMEOUT_DEFAULT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(1800);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
const JSON_BYTES_MAX: u64 = 64 << 20;

/// A platform's address, with a pool of connections that its clones share.
#[derive(Clone, Debug)]
pub struct Platform {
    agent: ureq::Agent,
    url: String,
    timeout: Duration,
}

impl Platform {
    /// The platform at an `http://` or `https://` address. This sends nothing.
    ///
    /// It trusts Mozilla's certificate authorities, or those in the file that `SSL_CERT_FILE` names.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let bad = |cause| Error::Setup(format!("`{url}` is not a platform's address: {cause}"));
        let example = "write one like `http://127.0.0.1:7700`";
        let uri: Uri = url.parse().map_err(|_| bad(example))?;
        match uri.scheme_str() {
            Some("https") if cfg!(not(feature = "tls")) => {
                return Err(bad("this build lacks the `tls` feature"));
            }
            Some("http" | "https") if uri.query().is_none() => {}
            _ => return Err(bad(example)),
        }
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT));
        if matches!(uri.host(), Some("127.0.0.1" | "[::1]" | "localhost")) {
            config = config.proxy(None);
        }
        #[cfg(feature = "tls")]
        if uri.scheme_str() == Some("https") {
            let file = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
            let tls = crate::tls::trusting(file.as_deref().map(std::path::Path::new));
            let bad = |cause| Error::Setup(format!("cannot use `SSL_CERT_FILE`: {cause}"));
            config = config.tls_config(tls.map_err(bad)?);
        }
        Ok(Self {
            agent: config.build().into(),
            url: url.to_owned(),
            timeout: TIMEOUT_DEFAULT,
        })
    }

    /// Gives up on a call after this long, not after 60 seconds. A download has half an hour more.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The address, with no `/` at its end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Succeeds if the platform can write to its stores.
    pub fn ready(&self) -> Result<(), Error> {
        let target = "/readyz".to_owned();
        self.send(
            None,
            &Call {
                target,
                ..Call::get(&[])
            },
        )?
        .done()
    }

    pub(crate) fn send(&self, token: Option<&Secret>, call: &Call) -> Result<Answer, Error> {
        let mut request = Request::builder()
            .method(call.method.clone())
            .uri(format!("{}{}", self.url, call.target));
        if let Some(token) = token {
            request = request.header("authorization", format!("Bearer {}", token.reveal()));
        }
        if !call.operator.is_empty() {
            let name = utf8_percent_encode(&call.operator, ESCAPED);
            request = request.header(OPERATOR_HEADER, name.to_string());
        }
        let malformed = |error| Error::Setup(format!("the request cannot be written: {error}"));
        let response = if call.method == Method::GET {
            self.run(request.body(()).map_err(malformed)?, call)
        } else {
            let request = request.header("content-type", call.content_type);
            self.run(request.body(&call.body[..]).map_err(malformed)?, call)
        }?;
        let status = response.status();
        if status.is_success() {
            return Ok(Answer(response));
        }
        let body = Answer(response).bytes(JSON_BYTES_MAX)?;
        Err(match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) => Error::Refused(problem),
            // A proxy answers for a platform that is away.
            Err(_) if status.is_server_error() => Error::Unreachable(format!("HTTP {status}")),
            Err(_) => Error::BadAnswer(format!("HTTP {status} from {}", self.url)),
        })
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
        call: &Call,
    ) -> Result<Response<ureq::Body>, Error> {
        let more = if call.is_download {
            DOWNLOAD_TIMEOUT
        } else {
            Duration::ZERO
        };
        let request = (self.agent.configure_request(request))
            .timeout_global(Some(self.timeout.saturating_add(more)))
            .build();
        (self.agent.run(request))
            .map_err(|error| Error::Unreachable(format!("{}: {error}", self.url)))
    }
}

/// A request that can be sent more than once.
pub(crate) struct Call {
    method: Method,
    target: String,
    content_type: &'static str,
    body: Vec<u8>,
    is_download: bool,
    /// The name for the operator's log.
    pub operator: String,
}

impl Call {
    pub fn get(path: &[&str]) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: &[&str]) -> Self {
        Self::new(Method::POST, path)
    }

    pub fn put(path: &[&str]) -> Self {
        Self::new(Method::PUT, path)
    }

    pub fn download(path: &[&str]) -> Self {
        Self {
            is_download: true,
            ..Self::get(path)
        }
    }

    pub fn json(mut self, body: &impl Serialize) -> Self {
        self.body = serde_json::to_vec(body).expect("messages have only text for keys");
        self
    }

    pub fn bytes(mut self, body: &[u8]) -> Self {
        self.content_type = "application/octet-stream";
        self.body = body.to_vec();
        self
    }

    pub fn query(mut self, query: &impl Serialize) -> Self {
        let query = serde_urlencoded::to_string(query).expect("a query has only plain fields");
        self.target = format!("{}?{query}", self.target);
        self
    }

    fn new(method: Method, path: &[&str]) -> Self {
        let escape = |part: &&str| format!("/{}", utf8_percent_encode(part, ESCAPED));
        Self {
            method,
            target: format!("/v1{}", String::from_iter(path.iter().map(escape))),
            content_type: "application/json",
            body: Vec::new(),
            is_download: false,
            operator: String::new(),
        }
    }
}

/// A successful answer whose body is yet to be read.
pub(crate) struct Answer(Response<ureq::Body>);

impl Answer {
    pub fn json<T: DeserializeOwned>(self) -> Result<T, Error> {
        serde_json::from_slice(&self.bytes(JSON_BYTES_MAX)?)
            .map_err(|error| Error::BadAnswer(error.to_string()))
    }

    pub fn done(self) -> Result<(), Error> {
        self.bytes(JSON_BYTES_MAX).map(drop)
    }

    pub fn bytes(self, bytes_max: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let reader = self.0.into_body().into_reader();
        (reader.take(bytes_max + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::Unreachable(error.to_string()))?;
        if bytes.len() as u64 > bytes_max {
            return Err(Error::BadAnswer(format!(
                "it is longer than {bytes_max} bytes"
            )));
        }
        Ok(bytes)
    }
}

/// Whoever can send a call with a credential.
pub(crate) trait Caller {
    fn send(&self, call: Call) -> Result<Answer, Error>;
}
