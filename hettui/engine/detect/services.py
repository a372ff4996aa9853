"""What is known of services on any network, by port and by the names that sensors give them."""

LOGIN_PORTS = (21, 22, 23, 110, 143, 445, 1433, 1521, 2222, 2323, 3306, 3389, 5432, 5900, 5901)
PROGRAM_LOGIN_PORTS = (445, 1433, 1521, 3306, 5432)
"""File shares and databases, to which programs log in all day."""
LOGIN_NAMES = (
    *("ssh", "ftp", "telnet", "rlogin", "rdp", "rfb", "vnc", "smb", "ntlm"),
    *("pop3", "imap", "mysql", "mssql", "postgresql"),
)

ROUTINE_PORTS = (53, 67, 68, 123, 137, 138, 161, 162, 514, 546, 547, 1900, 3702, 5353, 5355)
"""UDP services that hosts use on a timer, often with no answer: names, time, leases, discovery."""
ROUTINE_NAMES = ("dns", "ntp", "dhcp", "snmp", "syslog", "ssdp", "mdns", "llmnr")

FTP_PORT = 21
DNS_PORT = 53
WEB_PORTS = (80, 443)
TRACEROUTE_PORTS = range(33_434, 33_690)
FIRST_UNASSIGNED_PORT = 1024
FIRST_EPHEMERAL_PORT = 32_768

PROTOCOL_NAMES = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmp", "t": "tcp", "u": "udp"}
