//! The platform as a client of OpenID Connect providers: the code flow, with PKCE and a nonce.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mecs_platform_client::protocol::Code;
use mecs_platform_client::tls;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, Nonce, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, TokenResponse,
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::config::{self, Config};
use crate::failure::{Failure, Result, StartError};
use crate::text::tidy;

const TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_BYTES_MAX: u64 = 1 << 20;
/// How long a provider's addresses and keys are trusted before they are fetched again.
const DISCOVERY_LIFE: Duration = Duration::from_secs(60);
/// A provider that hangs must not take all the threads that hash passwords and match players.
const CALLS_MAX: usize = 64;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(crate) struct Providers(BTreeMap<String, Arc<Provider>>);

pub(crate) struct Provider {
    pub config: config::Provider,
    secret: Option<ClientSecret>,
    redirect: RedirectUrl,
    agent: ureq::Agent,
    discovered: Mutex<Option<(Instant, CoreProviderMetadata)>>,
    calls: Semaphore,
}

/// What ties a provider's answer to one sign-in.
pub(crate) struct Challenge {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

impl Providers {
    /// `url` is the platform's own. This asks no provider, so one that is away stops nothing else.
    pub fn new(config: &Config, url: &str) -> Result<Self, StartError> {
        let providers = config.providers.iter().map(|(name, provider)| {
            let opened = Provider::new(name, provider, &config.folder, url);
            let fail = |cause| StartError::new(format!("[provider.{name}]: {cause}"));
            Ok((name.clone(), Arc::new(opened.map_err(fail)?)))
        });
        providers.collect::<Result<_, _>>().map(Self)
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Provider>> {
        (self.0.get(name)).ok_or_else(|| Failure::missing(format!("provider `{name}`")))
    }
}

impl Provider {
    fn new(
        name: &str,
        config: &config::Provider,
        folder: &Path,
        url: &str,
    ) -> Result<Self, Box<dyn Error>> {
        let secret = config.client_secret_file.as_ref().map(|file| {
            let (file, fail) = (folder.join(file), |cause| {
                format!("{}: {cause}", file.display())
            });
            let text = std::fs::read_to_string(file).map_err(fail)?;
            Ok::<_, String>(ClientSecret::new(
                text.trim_start_matches('\u{feff}').trim().to_owned(),
            ))
        });
        let url = config.platform_url.as_ref().map_or(url, url::Url::as_str);
        let redirect = format!("{}/v1/providers/{name}/callback", url.trim_end_matches('/'));
        let authorities = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
        let mut agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT));
        if config.issuer.url().scheme() == "https" {
            agent = agent
                .https_only(true)
                .tls_config(tls::trusting(authorities.as_deref().map(Path::new))?);
        }
        if config::is_loopback(config.issuer.url()) {
            agent = agent.proxy(None);
        }
        Ok(Self {
            config: config.clone(),
            secret: secret.transpose()?,
            redirect: RedirectUrl::new(redirect)?,
            agent: agent.build().into(),
            discovered: Mutex::new(None),
            calls: Semaphore::new(CALLS_MAX),
        })
    }

    /// The page to send a player to. It asks for no scope but `openid`.
    pub async fn authorize(self: &Arc<Self>) -> Result<(String, Challenge)> {
        self.with_client(|_, client| {
            let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
            let flow = CoreAuthenticationFlow::AuthorizationCode;
            let request = client.authorize_url(flow, CsrfToken::new_random, Nonce::new_random);
            let (url, state, nonce) = request.set_pkce_challenge(challenge).url();
            let challenge = Challenge {
                state: state.into_secret(),
                nonce: nonce.secret().clone(),
                verifier: verifier.into_secret(),
            };
            Ok((url.into(), challenge))
        })
        .await
    }

    /// Trades a code for an ID token, checks that, and gives its subject.
    pub async fn identify(self: &Arc<Self>, code: String, challenge: Challenge) -> Result<String> {
        self.with_client(|provider, client| {
            let request = client
                .exchange_code(AuthorizationCode::new(code))
                .map_err(unavailable)?;
            let request = request.set_pkce_verifier(PkceCodeVerifier::new(challenge.verifier));
            let answer = request.request(&|request| provider.send(request));
            let answer = answer.map_err(|error| match error {
                RequestTokenError::ServerResponse(refusal) => refused(&refusal),
                error => unavailable(error),
            })?;
            let token = answer
                .id_token()
                .ok_or_else(|| refused(&"it gave no ID token"))?;
            let claims = token.claims(&client.id_token_verifier(), &Nonce::new(challenge.nonce));
            Ok(claims
                .map_err(|error| refused(&error))?
                .subject()
                .to_string())
        })
        .await
    }

    async fn with_client<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, Client) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (_turn, provider) = (self.calls.try_acquire().map_err(unavailable)?, self.clone());
        tokio::task::spawn_blocking(move || work(&provider, provider.client()?)).await?
    }

    fn client(&self) -> Result<Client> {
        let known = self.discovered.lock().clone();
        let metadata = match known.filter(|known| known.0.elapsed() < DISCOVERY_LIFE) {
            Some((_, metadata)) => metadata,
            None => {
                let found = CoreProviderMetadata::discover(&self.config.issuer, &|request| {
                    self.send(request)
                });
                let metadata = found.map_err(unavailable)?;
                *self.discovered.lock() = Some((Instant::now(), metadata.clone()));
                metadata
            }
        };
        let id = ClientId::new(self.config.client_id.clone());
        let client = CoreClient::from_provider_metadata(metadata, id, self.secret.clone());
        Ok(client.set_redirect_uri(self.redirect.clone()))
    }

    fn send(&self, request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
        let (parts, body) = request.into_parts();
        let response = match body.is_empty() {
            true => self.agent.run(ureq::http::Request::from_parts(parts, ())),
            false => self.agent.run(HttpRequest::from_parts(parts, body)),
        };
        let (parts, mut body) = response?.into_parts();
        let bytes = body.with_config().limit(ANSWER_BYTES_MAX).read_to_vec()?;
        Ok(HttpResponse::from_parts(parts, bytes))
    }
}

pub(crate) fn refused(cause: &dyn std::fmt::Display) -> Failure {
    let cause = tidy(&cause.to_string(), 200);
    Failure::new(
        Code::Forbidden,
        format!("the provider did not sign you in: {cause}"),
    )
}

/// The library's errors name their causes only as sources.
fn unavailable(error: impl Error) -> Failure {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let causes = Vec::from_iter(causes.map(ToString::to_string)).join(": ");
    Failure::unavailable("the provider", tidy(&causes, 500))
}
