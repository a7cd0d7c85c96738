"""`init`, top to bottom: find, show, ask, write, install, backfill."""

from collections import Counter
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from extractor.core import files, keys, money, system
from extractor.core.errors import ExtractorError
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.workspace import Workspace, chosen_pointer
from extractor.jobs.extract import run_extraction
from extractor.llm import gguf_files
from extractor.llm.metering import why_never_affordable
from extractor.llm.provider import Model
from extractor.serve import nightly_clock
from extractor.setup import launcher, models, planning, schedulers
from extractor.setup.additions import Addition
from extractor.setup.dialogue import Dialogue
from extractor.setup.offers import hooks_for, offers
from extractor.setup.planning import BACKFILL_DAYS, Draft, Flags, Forecast, Summary, draft_memories
from extractor.setup.receipt import Outcome, Receipt, installed_jobs
from extractor.setup.schedulers import Job, ProgramFailed
from extractor.sync import job as sync

_EMBEDDED_DOWNLOAD = f"the embedded model ({gguf_files.stated_size()}, from huggingface.co)"
_SMALL_DOWNLOADS = (
    "the small models from huggingface.co (90 MB for search, and 880 MB if facts are found or judged on this machine)"
)


class Wizard:
    def __init__(self, flags: Flags, dialogue: Dialogue) -> None:
        """Asks what it needs for a plan. Writes nothing."""
        self._flags, self._dialogue, self._receipt = flags, dialogue, Receipt()
        self.outcome = Outcome()
        self._changed: set[str] = set()  # the places of additions
        self.memories = [(draft, draft.forecast()) for draft in draft_memories(flags, dialogue, self.outcome.notes)]
        if not (dialogue.live or flags.sync) and self.memories[0][0].in_file("sync") is None:
            self.outcome.notes.append("To share the memory with your other machines, add --sync.")

    def plan(self) -> str:
        return "\n".join(planning.describe(draft, forecast) for draft, forecast in self.memories)

    def summaries(self) -> list[Summary]:
        return [Summary.of(draft, forecast) for draft, forecast in self.memories]

    def offered(self) -> list[str]:
        labels = []
        for draft, _ in self.memories:
            if "schedule" not in self._flags.skip and (job := next(self._possible_jobs(draft), None)):
                labels.append(f"{job.label} for {draft.root}")
            labels += [addition.label for addition in (*draft.missing_folders(), *self._additions(draft))]
        return labels

    def carry_out(self) -> None:
        for draft, forecast in self.memories:
            for model in models.with_judge(forecast.model, draft.workspace.settings):
                models.ensure_key(model, self._dialogue)
        self._ask_about_small_models()
        self._ask_about_sharing()
        self._ask_about_batches()
        self._withdraw_shared_servers()
        for draft, forecast in self.memories:
            self._write_settings(draft, forecast.model)
            if cause := why_never_affordable(forecast.model.name, draft.workspace.settings):
                self.outcome.notes.append(cause)
            for folder in draft.missing_folders():
                with self.outcome.attempt():
                    self._install(folder)
            may_run = self._fetch_models(draft.workspace, forecast.model)
            if may_run and "schedule" not in self._flags.skip:
                with self.outcome.attempt():
                    self._schedule(draft)
            self._offer(self._additions(draft, skip=() if may_run else ("hooks",)))
            self._note_what_hooks_need(draft)
            if may_run and forecast.days and (workspace := draft.to_backfill()):
                self._backfill(workspace, forecast)

    def _ask_about_small_models(self) -> None:
        undecided = [draft for draft, _ in self.memories if draft.in_file("small_models") is None]
        if not undecided or not undecided[0].workspace.settings.small_models or self._flags.download:
            return
        if not self._dialogue.live:
            self.outcome.notes.append(f"Runs download {_SMALL_DOWNLOADS} unless you set `small_models = false`.")
            return
        allowed = self._dialogue.confirm(f"May runs download {_SMALL_DOWNLOADS}?")
        for draft in undecided:
            draft.offer(small_models=allowed)

    def _ask_about_sharing(self) -> None:
        for draft, _ in self.memories:
            if draft.in_file("sync") is not None and not self._flags.sync:
                continue
            workspace = draft.workspace
            carrier = sync.carrier(workspace)
            question = f"Share the facts in {workspace.root} with your other machines, through {carrier}?"
            if self._flags.sync or (self._dialogue.live and self._dialogue.confirm(question, default=False)):
                draft.changes["sync"] = True
                self.outcome.notes.append(
                    f"The facts are shared through {carrier}, each night and by `extractor sync`."
                )

    def _ask_about_batches(self) -> None:
        able = [draft for draft, forecast in self.memories if forecast.model.takes_batches and not forecast.model.free]
        if not (undecided := [draft for draft in able if draft.in_file("batch") is None]):
            return
        if not self._dialogue.live:
            self.outcome.notes.append("`batch = true` halves the nightly job's price, and makes it take some hours.")
            return
        wanted = self._dialogue.confirm("Send the nightly job as batches? It costs half, and takes some hours.")
        for draft in undecided:
            draft.offer(batch=wanted)

    def _write_settings(self, draft: Draft, model: Model) -> None:
        draft.write()
        sync.move_private_files(draft.workspace)
        self.outcome.done.append(f"the settings in {draft.root / SETTINGS_NAME}")
        if draft is self.memories[0][0]:
            files.replace_file(chosen_pointer(), f"{draft.root}\n".encode())
        kept = [models.keep_key(each) for each in models.with_judge(model, draft.workspace.settings)]
        if any(kept) and (line := f"the key in {keys.keys_file()}") not in self.outcome.done:
            self.outcome.done.append(line)

    def _fetch_models(self, workspace: Workspace, model: Model) -> bool:
        """False if the model cannot run here, or the user refuses a download that any run would make."""
        if model.is_embedded and find_spec("xllamacpp") is None:
            self.outcome.errors.append(
                "No job or hook was added: the embedded model's runtime, xllamacpp, is not installed, and has no wheel "
                "for some platforms. Run this again with a key, or with a model such as --model ollama/NAME."
            )
            return False
        missing = models.is_missing(model)
        if self._flags.download or (
            missing and self._dialogue.confirm(f"Download {_EMBEDDED_DOWNLOAD}?", default=False)
        ):
            with self.outcome.attempt():
                models.download(model, workspace.settings)
        elif missing and self._dialogue.live:
            self.outcome.notes.append(
                "No job or hook was added, since it would download the model. The skill needs none."
            )
            return False
        elif missing:
            self.outcome.notes.append(f"The first run downloads {_EMBEDDED_DOWNLOAD}. --download does so now.")
        return True

    def _schedule(self, draft: Draft) -> None:
        """With the best scheduler that works. A job that an earlier `init` gave to another is then removed."""
        workspace, failures = draft.workspace, []
        earlier = installed_jobs(self._receipt, workspace)
        for job in self._possible_jobs(draft):
            if job not in earlier and not self._dialogue.confirm(f"Add {job.label} for {workspace.root}?"):
                return
            if job.hourly and not earlier:
                # So that the first run is the coming night's, and not within the hour.
                nightly_clock.mark_done(workspace, nightly_clock.tonight(workspace))
            try:
                self._install(job)
            except ProgramFailed as error:
                failures.append(str(error))
                if any(type(old) is type(job) for old in earlier):
                    break  # it is still there, and one job is enough
                continue
            self.outcome.notes += failures
            for old in earlier:
                if type(old) is not type(job):
                    self._receipt.remove(old)
            return
        advice = f"Have `{system.command_line(launcher.command('extract', workspace.root))}` run each night."
        if failures:
            raise ExtractorError(f"{' '.join(failures)} Run this again when that scheduler is up, or else: {advice}")
        self.outcome.notes.append(f"No scheduler was found. {advice}")

    def _possible_jobs(self, draft: Draft) -> Iterator[Job]:
        programs = {agent.program for agent in draft.agents}
        return schedulers.possible_jobs(draft.workspace, programs, only=self._flags.scheduler)

    def _additions(self, draft: Draft, skip: Collection[str] = ()) -> list[Addition]:
        found = offers(draft.workspace, draft.agents, self._flags.project)
        wanted = (addition for part, addition in found if part not in (*self._flags.skip, *skip))
        shared = self._shared_servers()
        return list({(type(each), each.place): each for each in wanted if each.path not in shared}.values())

    def _shared_servers(self) -> set[Path]:
        """A gateway has one list of MCP servers for all its agents, so a server would show each the others' memory."""
        lists = ({agent.mcp.path for agent in draft.agents if agent.mcp} for draft, _ in self.memories)
        return {path for path, memories in Counter(chain(*lists)).items() if memories > 1}

    def _withdraw_shared_servers(self) -> None:
        for path in self._shared_servers():
            self.outcome.notes.append(f"{path} gets no MCP server, which would show one agent's memory to the others.")
            for addition in [addition for addition in self._receipt.additions if addition.path == path]:
                with self.outcome.attempt():
                    self._receipt.remove(addition)

    def _offer(self, additions: list[Addition]) -> None:
        for addition in additions:
            if addition in self._receipt.additions or self._dialogue.confirm(f"Add {addition.label}?"):
                with self.outcome.attempt():
                    self._install(addition)

    def _install(self, addition: Addition) -> None:
        if self._receipt.install(addition):
            self._changed.add(addition.place)
        self.outcome.done.append(addition.label)

    def _note_what_hooks_need(self, draft: Draft) -> None:
        command, notes = launcher.command("hook", draft.root), self.outcome.notes
        for agent in draft.agents:
            hooks = hooks_for(agent, draft.root, command, self._flags.project)
            if agent.hooks and not hooks and "hooks" not in self._flags.skip:
                notes.append(f"{agent.name} gets no hooks for one project. Without --project, it gets them for all.")
            elif hooks and hooks in self._receipt.additions:
                steps = (agent.after_new_hooks if hooks.place in self._changed else "", agent.why_hooks_are_off())
                notes += [step for step in dict.fromkeys(steps) if step and step not in notes]

    def _backfill(self, workspace: Workspace, forecast: Forecast) -> None:
        plan = planning.backfill_plan(workspace)
        offer = f"the last {BACKFILL_DAYS} days for about {money.show(forecast.unread, 4)}"
        if not self._flags.backfill and not self._dialogue.confirm(f"Read {offer} now?", default=False):
            command = system.command_line(
                ["extract", f"--since={plan.since}", "--until=today", f"--workspace={workspace.root}"]
            )
            self.outcome.notes.append(f"`{command}` reads {offer}.")
            return
        report = run_extraction(workspace, plan)
        self.outcome.notes.append(report.render())
        self.outcome.errors += report.errors
        self.outcome.over_budget |= report.over_budget
