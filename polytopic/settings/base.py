"""What all settings share: they are frozen, and a mistake gets one clear message."""

import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from polytopic.errors import InputError, suggest


class Settings(BaseModel):
    """Frozen values that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"There is no setting {key!r}. {suggest(key, cls.model_fields)}")
        return values

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Build the settings, or raise an `InputError` that names the first faulty one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            reason = fault.get("ctx", {}).get("error") or f"{fault['msg']}, but it is {fault['input']!r}."
            if fault["type"] == "literal_error":
                choices = re.findall("'(.*?)'", fault["ctx"]["expected"])
                reason = f"There is no choice {fault['input']!r}. {suggest(str(fault['input']), choices)}"
            raise InputError(f"{place}: {reason}" if place else str(reason)) from None
