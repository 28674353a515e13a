"""Verilog as a domain of the pair loop."""

from paircoder_rtl.domains.rtl.domain import RtlDomain, Setup

__all__ = ["RtlDomain", "Setup"]
