//! The loop: messages in, effects and frames out.

mod editor;
mod lanes;
mod program;
mod terminal;

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::Event;
use lanes::{Lanes, Ticket};
use parking_lot::Mutex;
use ratatui::buffer::Buffer;
use terminal::{Input, Terminal};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::sleep_until;

use super::effect::{Answer, Effect, Job, Outcome, Query};
use super::launch::{Launch, check_settings};
use super::model::Model;
use super::update::{Message, awaits_next_letter, update};
use super::view::view;
use crate::config::Watcher;
use crate::platform::{self, ConsoleSignal};
use crate::service::{Engine, Service};
use crate::text::Language;
use crate::{Error, Result, text, tr};

/// Commits that follow each other more closely are taken as one.
const CHANGE_INTERVAL: Duration = Duration::from_millis(10);

/// The model is told the time this often while a key waits for the next.
const LETTER_TICK: Duration = Duration::from_millis(50);

/// Other threads send these to the loop.
enum Arrival {
    Message(Message),
    Answer(Ticket, Query, Result<Answer>),
    TerminalClosed,
}

struct Runtime {
    model: Model,
    service: Service,
    engine: Option<Engine>,
    watcher: Arc<Mutex<Watcher>>,
    terminal: Terminal,
    input: Input,
    sender: UnboundedSender<Arrival>,
    lanes: Lanes,
    effects: VecDeque<Effect>,
    jobs: VecDeque<Job>,
    job: Option<JoinHandle<Result<Outcome>>>,
    is_stale: bool,
    has_quit: bool,
}

/// Runs the console until the operator quits, and the engine unless another process does.
#[expect(clippy::needless_pass_by_value, reason = "the store is closed when the console ends")]
pub fn run(launch: Launch) -> Result<()> {
    if !terminal::is_present() {
        return Err(Error::invalid(text!(
            "The console needs a terminal. To run the engine without one, use \"waitdeck serve\".",
            "Die Konsole braucht ein Terminal. Ohne Terminal startet „waitdeck serve“ die Engine."
        )));
    }
    let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let model = Model::new(&launch, terminal::size(), no_color)?;
    let tokio = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(console_stopped)?;
    let ended = tokio.block_on(drive(&launch, model));
    // A scan that nobody waits for must not hold up the exit.
    tokio.shutdown_background();
    let language = ended?;
    if !launch.is_demo {
        warn_of_unattended_timers(&launch.service, language);
    }
    Ok(())
}

/// Returns the language last in use.
async fn drive(launch: &Launch, model: Model) -> Result<Language> {
    let mut signals = platform::console_signals().map_err(console_stopped)?;
    let (sender, mut arrivals) = unbounded_channel();
    let mut changes = launch.service.changes();
    let terminal = Terminal::take(model.settings.mouse).map_err(console_stopped)?;
    let engine = start_engine(&launch.service)?;
    let keys = sender.clone();
    let input = Input::start(move |event| {
        let _ = keys.send(match event {
            Some(event) => Arrival::Message(Message::Input(event)),
            None => Arrival::TerminalClosed,
        });
    });
    let mut runtime = Runtime {
        model,
        service: launch.service.clone(),
        engine,
        watcher: Arc::new(Mutex::new(Watcher::new(&launch.config_path, &launch.config))),
        terminal,
        input,
        sender,
        lanes: Lanes::default(),
        effects: VecDeque::new(),
        jobs: VecDeque::new(),
        job: None,
        is_stale: true,
        has_quit: false,
    };
    let mut next_tick = runtime.next_second();
    let mut next_change = Instant::now();
    // The first frame comes before any query.
    let mut shown = runtime.draw();
    while shown.is_ok() && !runtime.has_quit && terminal::is_taken() {
        shown = runtime.carry_out(&mut signals).await.and_then(|()| runtime.draw());
        if shown.is_err() || runtime.has_quit || !runtime.effects.is_empty() {
            continue;
        }
        if awaits_next_letter(&runtime.model) {
            next_tick = next_tick.min(Instant::now() + LETTER_TICK);
        }
        let wake =
            runtime.lanes.next_ready(Instant::now()).map_or(next_tick, |at| at.min(next_tick));
        tokio::select! {
            Some(arrival) = arrivals.recv() => {
                runtime.take(arrival);
                // A burst of keys is one frame.
                while let Ok(arrival) = arrivals.try_recv() {
                    runtime.take(arrival);
                }
            }
            Some(outcome) = finish(&mut runtime.job) => runtime.send(Message::Done(outcome)),
            () = async { sleep_until(next_change.into()).await; changes.next().await } => {
                next_change = Instant::now() + CHANGE_INTERVAL;
                runtime.send(Message::StoreChanged);
            }
            () = sleep_until(wake.into()) => {}
            _ = signals() => runtime.has_quit = true,
        }
        if Instant::now() >= next_tick {
            next_tick = runtime.next_second();
            runtime.tick();
        }
    }
    let has_panicked = !terminal::is_taken();
    terminal::give_back();
    runtime.finish_jobs().await?;
    match shown {
        Err(error) if terminal::is_present() => Err(console_stopped(error)),
        _ if has_panicked => Err(console_stopped("panic")),
        _ => Ok(runtime.model.language()),
    }
}

impl Runtime {
    fn send(&mut self, message: Message) {
        self.is_stale |= !matches!(message, Message::StoreChanged | Message::Drawn(_));
        self.effects.extend(update(&mut self.model, self.service.now(), message));
    }

    fn take(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Message(message) => self.send(message),
            Arrival::Answer(ticket, query, answer) => {
                if self.lanes.finish(&ticket, Instant::now()) {
                    self.send(Message::Answered(query, answer));
                }
            }
            Arrival::TerminalClosed => self.has_quit = true,
        }
    }

    fn next_second(&self) -> Instant {
        let into_second = self.service.now().as_millis().rem_euclid(1000).unsigned_abs();
        Instant::now() + Duration::from_millis(1000 - into_second)
    }

    fn tick(&mut self) {
        self.has_quit |= !terminal::is_present();
        self.send(Message::Tick);
        spawn_blocking(self.config_check());
    }

    /// Puts a changed config in force, and tells the loop. It blocks.
    fn config_check(&self) -> impl FnOnce() + Send + use<> {
        let watcher = self.watcher.clone();
        let service = self.service.clone();
        let sender = self.sender.clone();
        move || {
            let Some(mut watcher) = watcher.try_lock() else { return };
            let Some(config) = watcher.poll() else { return };
            let config = config.and_then(|config| {
                check_settings(&config)?;
                service.set_catalog(config.catalog.clone());
                Ok(Box::new(config))
            });
            let _ = sender.send(Arrival::Message(Message::Config(config)));
        }
    }

    fn draw(&mut self) -> io::Result<()> {
        let status = self.engine.as_ref().map(Engine::status);
        if status != self.model.health.engine {
            self.send(Message::Engine(status));
        }
        if !std::mem::take(&mut self.is_stale) || self.has_quit {
            return Ok(());
        }
        let mut frame = Buffer::empty(self.model.size.into());
        let drawn = view(&self.model, &mut frame);
        self.terminal.show(frame, drawn.cursor)?;
        self.send(Message::Drawn(drawn));
        Ok(())
    }

    async fn carry_out(
        &mut self,
        signals: &mut impl AsyncFnMut() -> ConsoleSignal,
    ) -> io::Result<()> {
        while !self.has_quit
            && let Some(effect) = self.effects.pop_front()
        {
            match effect {
                Effect::Load(query, urgency) => self.lanes.submit(query, urgency),
                Effect::Do(job) => self.jobs.push_back(job),
                Effect::Copy(text) => self.terminal.copy(&text)?,
                Effect::Mouse(mouse) => self.terminal.set_mouse(mouse)?,
                Effect::Bell => self.terminal.ring()?,
                Effect::Redraw => self.terminal.forget_screen(),
                Effect::Quit => self.has_quit = true,
                Effect::Suspend => self.suspend().await?,
                Effect::EditText { text, suffix } => {
                    let editing =
                        async { Message::Edited(editor::edit_text(&text, suffix).await.map(Some)) };
                    self.hand_over(editing, signals).await?;
                }
                Effect::EditConfig { path, line } => {
                    let check = self.config_check();
                    let editing = async {
                        let edited = editor::edit_config(&path, line).await;
                        check();
                        Message::Edited(edited.map(|()| None))
                    };
                    self.hand_over(editing, signals).await?;
                }
                Effect::Run(program) if program.command.takes_terminal => {
                    self.hand_over(program::run(program), signals).await?;
                }
                Effect::Run(program) => {
                    let sender = self.sender.clone();
                    tokio::spawn(async move {
                        let _ = sender.send(Arrival::Message(program::run(program).await));
                    });
                }
            }
        }
        self.start_job();
        for (ticket, query) in self.lanes.start(Instant::now(), &self.model.in_flight.asked) {
            let service = self.service.clone();
            let sender = self.sender.clone();
            spawn_blocking(move || {
                let answer = query.answer(&service);
                let _ = sender.send(Arrival::Answer(ticket, query, answer));
            });
        }
        Ok(())
    }

    fn start_job(&mut self) {
        if self.job.is_none()
            && let Some(job) = self.jobs.pop_front()
        {
            let service = self.service.clone();
            self.job = Some(spawn_blocking(move || job.perform(&service)));
        }
    }

    /// What the operator has confirmed is stored before the process stops.
    async fn finish_jobs(&mut self) -> Result<()> {
        loop {
            self.start_job();
            match finish(&mut self.job).await {
                Some(Err(error)) if self.has_quit => return Err(error),
                Some(outcome) => self.send(Message::Done(outcome)),
                None => return Ok(()),
            }
        }
    }

    /// Leaves the terminal to another program. The engine runs on.
    async fn hand_over(
        &mut self,
        program: impl Future<Output = Message>,
        signals: &mut impl AsyncFnMut() -> ConsoleSignal,
    ) -> io::Result<()> {
        let paused = self.input.pause().await;
        terminal::give_back();
        let ended = tokio::select! {
            biased;
            () = async { while signals().await == ConsoleSignal::Interrupt {} } => None,
            ended = program => Some(ended),
        };
        self.has_quit = ended.is_none();
        self.terminal.take_again()?;
        drop(paused);
        self.measure();
        if let Some(message) = ended {
            self.send(message);
        }
        Ok(())
    }

    /// A stopped process fires nothing, so it first frees the engine for another.
    async fn suspend(&mut self) -> io::Result<()> {
        self.finish_jobs().await.map_err(io::Error::other)?;
        let paused = self.input.pause().await;
        terminal::give_back();
        self.engine = None;
        if !self.model.settings.is_demo {
            warn_of_unattended_timers(&self.service, self.model.language());
        }
        platform::suspend_job();
        self.terminal.take_again()?;
        drop(paused);
        self.engine = start_engine(&self.service).map_err(io::Error::other)?;
        self.measure();
        Ok(())
    }

    /// The window may have changed while another program had it.
    fn measure(&mut self) {
        let size = terminal::size();
        self.send(Message::Input(Event::Resize(size.width, size.height)));
    }
}

/// Waits for the running job, if there is one. It is safe to cancel the wait.
async fn finish(job: &mut Option<JoinHandle<Result<Outcome>>>) -> Option<Result<Outcome>> {
    let outcome = job.as_mut()?.await;
    *job = None;
    Some(outcome.unwrap_or_else(|panic| Err(console_stopped(panic))))
}

fn start_engine(service: &Service) -> Result<Option<Engine>> {
    (!service.is_read_only()).then(|| service.start_engine("console")).transpose()
}

fn warn_of_unattended_timers(service: &Service, language: Language) {
    let Ok(summary) = service.summary() else { return };
    let count = summary.timers.waiting + summary.timers.executing;
    if count == 0 || summary.engine.is_some() {
        return;
    }
    let timers = match count {
        1 => language.pick("1 timer is waiting", "1 Timer wartet").to_owned(),
        _ => tr!(language, "{count} timers are waiting", "{count} Timer warten"),
    };
    let notice = tr!(
        language,
        "{timers}, and no engine is running. Nothing fires until you start \"waitdeck\" or \"waitdeck serve\".",
        "{timers}, und es läuft keine Engine. Nichts wird ausgelöst, bis Sie „waitdeck“ oder „waitdeck serve“ starten."
    );
    // The terminal may be gone.
    let _ = writeln!(io::stderr(), "{notice}");
}

fn console_stopped(error: impl Display) -> Error {
    Error::unavailable(text!(
        "The console stopped: {error}.",
        "Die Konsole wurde beendet: {error}."
    ))
}
