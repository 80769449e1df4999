//! Downloads the files of one commit from the Hugging Face hub.
//!
//! The variables and the saved login are those of the `huggingface_hub` library.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::{Duration, Instant};
use std::{env, thread};

use reqwest::header::RANGE;
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use tokio::runtime::{self, Runtime};

use super::checkpoint;
use crate::Progress;
use crate::error::{Error, Result};
use crate::job::Job;

/// A mirror may fetch a whole file before it sends the first byte.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const BYTES_A_REPORT: u64 = 1 << 20;

/// How many tries in a row may bring nothing new before a download fails.
const FRUITLESS_TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);

/// Holds the commit that the files beside it come from.
const COMMIT_FILE: &str = "commit";

/// Whether `name` is `owner/name` or `owner/name@revision`, and not more likely a mistyped path.
pub(super) fn is_name(name: &str) -> bool {
    let (repository, revision) = split_revision(name);
    let Some((owner, model)) = repository.split_once('/') else { return false };
    !name.ends_with(".gguf") && [owner, model, revision].into_iter().all(is_word)
}

fn split_revision(name: &str) -> (&str, &str) {
    name.split_once('@').unwrap_or((name, "main"))
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// reqwest's blocking calls cannot be cancelled, so this drives its futures.
pub(super) struct Hub<'a> {
    client: Client,
    runtime: Runtime,
    /// The address of the repository's files, up to the revision.
    address: String,
    revision: String,
    token: Option<String>,
    dir: &'a Path,
    job: &'a Job,
}

impl<'a> Hub<'a> {
    /// Settles on a commit, which is the one that an interrupted run in `dir` had settled on.
    /// Files of two commits would make a model that nobody trained.
    pub(super) fn connect(name: &str, dir: &'a Path, job: &'a Job) -> Result<Self> {
        if is_on("HF_HUB_OFFLINE") {
            return Err(Error::Offline);
        }
        let (repository, revision) = split_revision(name);
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let mut hub = Self {
            client: client(Policy::default())?,
            runtime: runtime.map_err(Error::download)?,
            address: format!("{}/{repository}/resolve", endpoint.trim_end_matches('/')),
            revision: revision.to_owned(),
            token: token(),
            dir,
            job,
        };
        let record = dir.join(COMMIT_FILE);
        if let Some(commit) = fs::read_to_string(&record).ok().filter(|commit| is_word(commit)) {
            hub.revision = commit;
            return Ok(hub);
        }
        fs::remove_dir_all(dir).and_then(|()| fs::create_dir(dir)).map_err(Error::cache(dir))?;
        if let Some(commit) = hub.current_commit()? {
            fs::write(record, &commit).map_err(Error::cache(dir))?;
            hub.revision = commit;
        }
        Ok(hub)
    }

    /// Gives `None` for a mirror that does not say.
    fn current_commit(&self) -> Result<Option<String>> {
        // The hub names the commit, and the store that it may redirect to does not.
        let within_the_hub = Policy::custom(|attempt| match attempt.previous() {
            [first] | [first, _] if first.origin() == attempt.url().origin() => attempt.follow(),
            _ => attempt.stop(),
        });
        let client = client(within_the_hub)?;
        let mut fruitless = 0;
        let response = loop {
            let request = self.request(&client, Method::HEAD, checkpoint::CONFIG);
            let sent = self.wait(async { request.send().await });
            fruitless += 1;
            match sent.and_then(|response| self.checked(response)) {
                Err(Error::Download { .. }) if fruitless < FRUITLESS_TRIES => {
                    thread::sleep(PAUSE * fruitless);
                }
                outcome => break outcome?,
            }
        };
        Ok(header(&response, "x-repo-commit").filter(|commit| is_word(commit)).map(str::to_owned))
    }

    /// Brings a file into the folder, going on from whatever part of it is there.
    pub(super) fn fetch(&self, name: &str) -> Result<()> {
        let target = self.dir.join(name);
        if target.exists() {
            return Ok(());
        }
        let part = self.dir.join(format!("{name}.part"));
        let length = || fs::metadata(&part).map_or(0, |file| file.len());
        let mut most = length();
        let mut fruitless = 0;
        while let Err(error) = self.fetch_rest(name, &part, length()) {
            fruitless = if length() > most { 0 } else { fruitless + 1 };
            most = most.max(length());
            if !matches!(error, Error::Download { .. }) || fruitless == FRUITLESS_TRIES {
                return Err(error);
            }
            thread::sleep(PAUSE * fruitless);
        }
        fs::rename(part, target).map_err(Error::cache(self.dir))
    }

    fn fetch_rest(&self, name: &str, part: &Path, have: u64) -> Result<()> {
        let unwritable = Error::cache(self.dir);
        let is_weights = name.ends_with(".safetensors");
        let mut request = self.request(&self.client, Method::GET, name);
        if have > 0 {
            request = request.header(RANGE, format!("bytes={have}-"));
        }
        let mut response = self.wait(async { request.send().await })?;
        let range = header(&response, "content-range").unwrap_or_default();
        let (file, mut done) = match response.status() {
            StatusCode::PARTIAL_CONTENT if range.starts_with(&format!("bytes {have}-")) => {
                (File::options().append(true).create(true).open(part), have)
            }
            StatusCode::RANGE_NOT_SATISFIABLE if range == format!("bytes */{have}") => {
                return Ok(());
            }
            StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {
                File::create(part).map_err(&unwritable)?;
                return Err(Error::download("the hub did not send the range that was asked for"));
            }
            // A server may ignore the range, and send the whole file.
            StatusCode::OK => (File::create(part), 0),
            // The hub gives a code when it refuses. This is a proxy or an expired link, and no
            // reason to give up the weights that have come.
            StatusCode::FORBIDDEN if is_weights && header(&response, "x-error-code").is_none() => {
                return Err(Error::download(StatusCode::FORBIDDEN));
            }
            status => return Err(self.refusal(&response).unwrap_or(Error::download(status))),
        };
        let mut file = file.map_err(&unwritable)?;
        let total = response.content_length().map(|rest| done.saturating_add(rest));
        let report = |done| {
            if is_weights {
                let model = self.job.request.model.clone();
                let to = self.dir.join(name);
                self.job.report(Progress::Downloading { model, to, done, total });
            }
        };

        let mut reported = 0;
        report(0);
        while let Some(bytes) = self.wait(response.chunk())? {
            file.write_all(&bytes).map_err(&unwritable)?;
            done += bytes.len() as u64;
            if done - reported >= BYTES_A_REPORT || Some(done) == total {
                report(done);
                reported = done;
            }
        }
        file.sync_all().map_err(&unwritable)
    }

    /// reqwest drops the token when it follows a redirect to another host.
    fn request(&self, client: &Client, method: Method, file: &str) -> RequestBuilder {
        let request = client.request(method, format!("{}/{}/{file}", self.address, self.revision));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    fn checked(&self, response: Response) -> Result<Response> {
        match self.refusal(&response) {
            Some(error) => Err(error),
            None => response.error_for_status().map_err(explain),
        }
    }

    /// An answer that another try would not change.
    fn refusal(&self, response: &Response) -> Option<Error> {
        match response.status().as_u16() {
            // A good token gets 403 or 404 for what it may not see.
            401 if self.token.is_some() => Some(Error::BadToken),
            401 | 403 if header(response, "x-error-code") == Some("GatedRepo") => {
                Some(Error::Gated)
            }
            // The hub does not tell a private model from one that does not exist.
            401 | 403 | 404 => Some(Error::NotOnHub),
            _ => None,
        }
    }

    fn wait<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        self.runtime.block_on(async {
            let mut step = pin!(step);
            let start = Instant::now();
            while start.elapsed() < LONGEST_SILENCE {
                self.job.still_wanted()?;
                let moment = Duration::from_millis(200);
                if let Ok(outcome) = tokio::time::timeout(moment, &mut step).await {
                    return outcome.map_err(explain);
                }
            }
            Err(Error::download(io::ErrorKind::TimedOut))
        })
    }
}

fn client(redirects: Policy) -> Result<Client> {
    let agent = concat!("typecast/", env!("CARGO_PKG_VERSION"));
    Client::builder().user_agent(agent).redirect(redirects).build().map_err(explain)
}

/// The address is left out, because a mirror's may hold a password and a store's a signature.
fn explain(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    Error::download(cause)
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn token() -> Option<String> {
    if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(saved_login()?).ok())?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn saved_login() -> Option<PathBuf> {
    if let Some(path) = variable("HF_TOKEN_PATH") {
        return Some(path.into());
    }
    if let Some(home) = variable("HF_HOME") {
        return Some(Path::new(&home).join("token"));
    }
    let cache = match variable("XDG_CACHE_HOME") {
        Some(cache) => cache.into(),
        None => dirs::home_dir()?.join(".cache"),
    };
    Some(cache.join("huggingface/token"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    let value = variable(name).unwrap_or_default().to_ascii_lowercase();
    matches!(value.as_str(), "1" | "on" | "yes" | "true")
}
