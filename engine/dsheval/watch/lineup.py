"""A Watch with its names resolved and its saved settings applied: who is asked, and who may be."""

import hashlib
from pathlib import Path

from dsheval.errors import BadInput
from dsheval.spec.model import Model
from dsheval.spec.project import Project
from dsheval.spec.run import Run
from dsheval.spec.setup import Setup
from dsheval.spec.watch import Watch
from dsheval.watch.dsh_home import Keys, dsh_home, dsh_providers
from dsheval.watch.settings import Change, Choice, read_settings
from dsheval.watch.targets import Provider, Target


class Lineup:
    """`providers` is fixed before the user consents, and no model outside it can be chosen afterwards."""

    def __init__(self, project: Project, watch: Watch, folder: Path) -> None:
        self.watch, self._folder = watch, folder
        self.series = hashlib.sha256(watch.prompt.encode()).hexdigest()
        self.benchmark = _benchmark(project, watch)
        self.warnings = [str(warning) for warning in project.warnings]
        self.keys = Keys(watch.credentials_file or dsh_home() / ".credentials.yaml")
        self.models = {name: project.named(Model, name, by=watch) for name in watch.models}
        self.models |= {d.name: d for d in project.documents if isinstance(d, Model) and d.name not in self.models}
        self.providers = self._offered()
        self.settings = read_settings(folder, watch, self.warnings)
        self._forget_lost_choices()

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.settings.models or tuple(Choice(model=name) for name in self.watch.models)

    @property
    def targets(self) -> list[Target]:
        return list({target.subject.id: target for target in map(self.target, self.choices)}.values())

    @property
    def interval_minutes(self) -> int:
        return self.settings.interval_minutes or self.watch.interval_minutes

    @property
    def paused(self) -> bool:
        return bool(self.settings.paused)

    def named(self, name: str) -> Target:
        return Target(self.models[name])

    def target(self, choice: Choice) -> Target:
        if choice.provider is None and choice.model in self.models:
            return self.named(choice.model)
        if choice.provider in self.providers:
            return Target(self.providers[choice.provider].model(choice.model), picked=True)
        raise BadInput(f"models: {choice.model} belongs to no Model or provider that was shown at the start")

    def change(self, change: Change) -> None:
        """All of it is checked and saved before any of it applies."""
        for choice in change.models or ():
            self.target(choice)
        settings = self.settings.changed(change, self.watch)
        settings.save(self._folder)
        self.settings = settings

    def consent(self, *, once: bool) -> list[str]:
        """Every endpoint that may be called, with the key that it would get."""
        watch, targets = self.watch, self.targets
        pace = "once" if once else f"every {self.interval_minutes} min" + " (paused now)" * self.paused
        lines = [f"Watch {watch.name} asks each model for a picture {pace}, with no cap on its tokens."]
        if watch.budget:
            lines.append(f"Each then takes {watch.benchmark}, with a budget of {watch.budget.tokens:,} tokens a round.")
        for provider in self.providers.values():
            names = ", ".join(target.subject.name for target in targets if target.provider.id == provider.id)
            if names or not once:
                use = f"for {names}" if names else "only if the board's settings are opened"
                lines.append(f"{provider.base_url} gets {self.keys.describe(provider.key_name)}, {use}.")
        if not once:
            lines.append("The board's settings list these providers' models, and can add any of them.")
        return lines

    def _offered(self) -> dict[str, Provider]:
        found = [Provider.of(model) for model in self.models.values()]
        if self.watch.dsh_providers:
            found += dsh_providers(dsh_home(), self.keys, self.warnings)
        providers: dict[str, Provider] = {}
        for provider in found:
            providers[provider.id] = providers.get(provider.id, provider).merged(provider)
        return providers

    def _forget_lost_choices(self) -> None:
        kept = []
        for choice in self.settings.models or ():
            try:
                self.target(choice)
                kept.append(choice)
            except BadInput:
                self.warnings.append(f"{choice.model} was picked on the board, but is no longer configured")
        self.settings = self.settings.model_copy(update={"models": tuple(kept) or None})


def _benchmark(project: Project, watch: Watch) -> Setup | None:
    if watch.benchmark is None:
        return None
    return project.setup_of(Run(name=watch.name, benchmark=watch.benchmark, model=watch.models[0], budget=watch.budget))
