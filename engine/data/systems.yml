# The facts that follow from a system's name alone, for --os: those of the system, then those of its release.
# The last release is the newest. Names lack their `ansible_` prefix, and every mapping may have further keys.
# `python` is the minor version of the Python 3 that the release comes with.
# A `*` stands for the point release, and a list in `distribution_version` for the ways that Ansible may spell it.
# Under `until` is what Ansible says in place of that, up to a release. Null makes a fact unknown.

ubuntu:
  facts: {distribution: Ubuntu, os_family: Debian, pkg_mgr: apt, distribution_file_variety: Debian}
  releases:
    "20.04": {python: 8, distribution_version: "20.04", distribution_release: focal,
              lsb: {id: Ubuntu, codename: focal, release: "20.04", major_release: "20", description: "Ubuntu 20.04*"}}
    "22.04": {python: 10, distribution_version: "22.04", distribution_release: jammy,
              lsb: {id: Ubuntu, codename: jammy, release: "22.04", major_release: "22", description: "Ubuntu 22.04*"}}
    "24.04": {python: 12, distribution_version: "24.04", distribution_release: noble,
              lsb: {id: Ubuntu, codename: noble, release: "24.04", major_release: "24", description: "Ubuntu 24.04*"}}
    "26.04": {python: 14, distribution_version: "26.04", distribution_release: resolute,
              lsb: {id: Ubuntu, codename: resolute, release: "26.04", major_release: "26", description: "Ubuntu 26.04*"}}
debian:
  facts: {distribution: Debian, os_family: Debian, pkg_mgr: apt, distribution_file_variety: Debian}
  releases:
    "11": {python: 9, distribution_release: bullseye, distribution_version: ["11", "11.*"]}
    "12": {python: 11, distribution_release: bookworm, distribution_version: ["12", "12.*"]}
    "13": {python: 13, distribution_release: trixie, distribution_version: ["13", "13.*"]}
rhel:
  facts: {distribution: RedHat, os_family: RedHat, pkg_mgr: dnf, distribution_file_variety: RedHat}
  releases:
    "8": {distribution_release: Ootpa, distribution_version: "8.*"}
    "9": {python: 9, distribution_release: Plow, distribution_version: "9.*"}
    "10": {python: 12, distribution_release: Coughlan, distribution_version: "10.*"}
rocky:
  facts: {distribution: Rocky, os_family: RedHat, pkg_mgr: dnf, distribution_file_variety: RedHat}
  until: {"2.9": {os_family: Rocky}}
  releases:
    "8": {distribution_release: Green Obsidian, distribution_version: "8.*"}
    "9": {python: 9, distribution_release: Blue Onyx, distribution_version: "9.*"}
    "10": {python: 12, distribution_release: Red Quartz, distribution_version: "10.*"}
alma:
  facts: {distribution: AlmaLinux, os_family: RedHat, pkg_mgr: dnf, distribution_file_variety: RedHat}
  releases:
    "8": {distribution_version: "8.*"}
    "9": {python: 9, distribution_version: "9.*"}
    "10": {python: 12, distribution_version: "10.*"}
centos-stream:
  facts: {distribution: CentOS, os_family: RedHat, pkg_mgr: dnf, distribution_release: Stream}
  until: {"2.9": {distribution_release: null}}
  releases:
    "9": {python: 9, distribution_version: "9"}
    "10": {python: 12, distribution_version: "10"}
oracle:
  facts: {distribution: OracleLinux, os_family: RedHat, pkg_mgr: dnf}
  releases:
    "8": {distribution_version: "8.*"}
    "9": {python: 9, distribution_version: "9.*"}
    "10": {python: 12, distribution_version: "10.*"}
fedora:
  facts: {distribution: Fedora, os_family: RedHat, pkg_mgr: dnf5, distribution_file_variety: RedHat}
  until: {"2.14": {pkg_mgr: dnf}}
  releases:
    "41": {python: 13, distribution_version: "41"}
    "42": {python: 13, distribution_version: "42"}
    "43": {python: 14, distribution_version: "43"}
    "44": {python: 14, distribution_version: "44"}
sles:
  facts: {distribution: SLES, os_family: Suse, pkg_mgr: zypper}
  releases:
    "15": {distribution_version: ["15", "15.*"]}
    "16": {python: 13, distribution_version: ["16", "16.*"]}
opensuse-leap:
  facts: {distribution: openSUSE Leap, os_family: Suse, pkg_mgr: zypper}
  releases:
    "15.6": {distribution_version: "15.6"}
    "16.0": {python: 13, distribution_version: "16.0"}
amazon:
  facts: {distribution: Amazon, os_family: RedHat}
  until: {"2.9": {distribution_version: null, distribution_major_version: null}, "2.12": {pkg_mgr: yum}}
  releases:
    "2": {pkg_mgr: yum, distribution_version: "2"}
    "2023": {python: 9, pkg_mgr: dnf, distribution_version: "2023"}
alpine:
  facts: {distribution: Alpine, os_family: Alpine, pkg_mgr: apk, service_mgr: openrc}
  releases:
    "3.20": {python: 12, distribution_version: "3.20.*"}
    "3.21": {python: 12, distribution_version: "3.21.*"}
    "3.22": {python: 12, distribution_version: "3.22.*"}
    "3.23": {python: 12, distribution_version: "3.23.*"}
