"""Portable features of UNSW-NB15 flows, by `groupby().rolling()`."""

import numpy as np
import pandas as pd

COUNTS = ["source_bytes", "destination_bytes", "source_packets", "destination_packets"]


def portable_features(table):
    tcp = (table["protocol"] == "tcp").to_numpy()
    state, ones = table["state"], np.ones(len(table))
    rejected = tcp & (state == "RST") & (table["source_packets"] <= 2)
    unanswered = table["destination_packets"] == 0
    log = pd.DataFrame(
        {
            "time": pd.to_datetime(table["time"], unit="s"),
            "client": table["source"].cat.codes,
            "host": table["destination"].cat.codes,
            "service": table["destination_port"].fillna(0).astype(int) * 256
            + table["protocol"].cat.codes,
            "flows": ones,
            "syn": ones * (tcp & state.isin(["REQ", "INT"])),
            "rejected": ones * rejected,
            "open": ones * (tcp & state.isin(["REQ", "INT", "ACC", "CON", "EST"])),
            "silent": ones * unanswered,
        }
    ).sort_values("time", kind="stable")
    # A window of the last 100 flows is a window of 100 ticks on a clock that ticks once a flow.
    log["tick"] = pd.to_datetime(np.arange(len(log)), unit="s")

    def rolled(keys, clock, span, *columns):
        groups = log[[*keys, clock, "flows", *columns]].set_index(clock).groupby(keys)
        sums = groups.rolling(span).sum().to_numpy()
        out = np.empty_like(sums)
        out[log.index[np.argsort(groups.ngroup().to_numpy(), kind="stable")]] = sums
        return out.T

    host, host_syn, host_rejected = rolled(["host"], "time", "2s", "syn", "rejected")
    service, service_syn, service_rejected = rolled(["service"], "time", "2s", "syn", "rejected")
    client, client_open = rolled(["client"], "tick", "100s", "open")
    hosts, services = (
        rolled([k], "tick", "100s", "silent", "rejected") for k in ("host", "service")
    )
    size = (table["source_bytes"] + table["destination_bytes"]) / (
        table["source_packets"] + table["destination_packets"]
    )
    return {
        **{name: table[name] for name in ["duration", *COUNTS]},
        "mean_payload": (size - np.where(tcp, 40, 28)).clip(lower=0),
        "out_of_sequence": table["sloss"] + table["dloss"],
        "is_tcp": tcp,
        "is_unanswered": unanswered,
        "is_rejected": rejected,
        "host_flows_2s": host,
        "service_flows_2s": service,
        "same_service_rate_2s": rolled(["host", "service"], "time", "2s")[0] / host,
        "syn_error_rate_2s": host_syn / host,
        "reject_rate_2s": host_rejected / host,
        "service_syn_error_rate_2s": service_syn / service,
        "service_reject_rate_2s": service_rejected / service,
        "client_flows_last100": client,
        "client_half_open_rate_last100": client_open / client,
        "client_host_rate_last100": rolled(["client", "host"], "tick", "100s")[0] / client,
        "host_unanswered_rate_last100": hosts[1] / hosts[0],
        "host_balance_last100": hosts[0] - 2 * hosts[2],
        "service_balance_last100": services[0] - 2 * services[2],
        "host_unanswered_last100": hosts[1],
        "service_unanswered_last100": services[1],
    }
