"""What went wrong with a request to S3, and what to do about it."""

import re

_DENIED = (
    "Check the credentials, their permissions on the prefix and on any KMS key, "
    "and this machine's clock."
)
_NO_REGION = "Set AWS_REGION to the bucket's region."
_MOVED = "Set AWS_REGION to the bucket's region, or the endpoint to where it redirects."
_ADVICE: dict[str | int, str] = {
    "NoSuchBucket": "Make the bucket first, or correct its name.",
    "ParamValidationError": "Correct the bucket's name.",
    "AuthorizationHeaderMalformed": _NO_REGION,
    "IllegalLocationConstraintException": _NO_REGION,
    "ExpiredToken": "Renew the credentials.",
    "InvalidToken": _DENIED,
    "AccessDenied": _DENIED,
    "InvalidObjectState": "Restore the object from its archive class.",
    "NoCredentialsError": (
        "No AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
        "or AWS_PROFILE, or give this machine a role."
    ),
    "BadEndpoint": "Write AWS_ENDPOINT_URL as https://HOST or with :PORT, and endpoint_url too.",
    "BadOption": "Check client_kwargs and config_kwargs in its storage_options.",
    "BadCertificate": "If its authority is your own, name that one's file in AWS_CA_BUNDLE.",
    0: "The AWS credentials or settings cannot be had. Check the profile and the AWS variables.",
    **dict.fromkeys((301, 302, 307, 308), _MOVED),
    400: "Check the credentials, and the bucket's region, encryption key and Object Lock.",
    401: _DENIED,
    403: _DENIED,
}
"""By the code, or else by the status."""
_PASSING_CODES = ("RequestTimeout", "SlowDown", "ConditionalRequestConflict", "OperationAborted")


class S3Error(Exception):
    """An answer may quote a key or a signature, so only its status and its code are kept.

    Without a status, the code names what is wrong on this machine. With neither, no answer came.
    """

    def __init__(self, status: int = 0, code: str = "", is_silence: bool = False) -> None:
        self.status, self.is_silence = status, is_silence
        self.code = code if re.fullmatch(r"[A-Za-z][\w.]{0,60}", code) else ""

    def __str__(self) -> str:
        """What the storage does."""
        if self.status:
            return f"answers {self.status} {self.code}".replace(" 200", "").strip()
        return f"cannot be used ({self.code})" if self.code else "does not answer"

    @property
    def may_pass(self) -> bool:
        is_busy = self.status in (408, 429) or (self.status >= 500 and self.status != 501)
        return is_busy or self.code in _PASSING_CODES or not (self.status or self.code)

    @property
    def advice(self) -> str:
        return "" if self.may_pass else _ADVICE.get(self.code) or _ADVICE.get(self.status, "")
