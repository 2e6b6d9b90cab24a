# The files that tell systems apart, for --os. A system says nothing of a path that it does not list.
# `present` and `absent` are paths. `os-release` is the text of /etc/os-release, for all releases or for each:
# a `*` stands for any text within a line, and a line of only `*` for any number of lines.

ubuntu:
  present: &debian-present [/etc/debian_version, /run/systemd/system]
  absent: &debian-absent
    [/etc/alpine-release, /etc/arch-release, /etc/centos-release, /etc/fedora-release, /etc/gentoo-release,
     /etc/redhat-release, /etc/SuSE-release, /run/ostree-booted]
  os-release:
    "20.04": |
      NAME="Ubuntu"
      VERSION="20.04*(Focal Fossa)"
      ID=ubuntu
      ID_LIKE=debian
      PRETTY_NAME="Ubuntu 20.04* LTS"
      VERSION_ID="20.04"
      HOME_URL="https://www.ubuntu.com/"
      SUPPORT_URL="https://help.ubuntu.com/"
      BUG_REPORT_URL="https://bugs.launchpad.net/ubuntu/"
      PRIVACY_POLICY_URL="https://www.ubuntu.com/legal/terms-and-policies/privacy-policy"
      VERSION_CODENAME=focal
      UBUNTU_CODENAME=focal
    "22.04": |
      PRETTY_NAME="Ubuntu 22.04* LTS"
      NAME="Ubuntu"
      VERSION_ID="22.04"
      VERSION="22.04*(Jammy Jellyfish)"
      VERSION_CODENAME=jammy
      ID=ubuntu
      ID_LIKE=debian
      HOME_URL="https://www.ubuntu.com/"
      SUPPORT_URL="https://help.ubuntu.com/"
      BUG_REPORT_URL="https://bugs.launchpad.net/ubuntu/"
      PRIVACY_POLICY_URL="https://www.ubuntu.com/legal/terms-and-policies/privacy-policy"
      UBUNTU_CODENAME=jammy
    "24.04": |
      PRETTY_NAME="Ubuntu 24.04* LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04*(Noble Numbat)"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian
      HOME_URL="https://www.ubuntu.com/"
      SUPPORT_URL="https://help.ubuntu.com/"
      BUG_REPORT_URL="https://bugs.launchpad.net/ubuntu/"
      PRIVACY_POLICY_URL="https://www.ubuntu.com/legal/terms-and-policies/privacy-policy"
      UBUNTU_CODENAME=noble
      LOGO=ubuntu-logo
    "26.04": |
      PRETTY_NAME="Ubuntu 26.04*"
      NAME="Ubuntu"
      VERSION_ID="26.04"
      VERSION="26.04*(Resolute Raccoon)"
      VERSION_CODENAME=resolute
      ID=ubuntu
      ID_LIKE=debian
      *
debian:
  present: *debian-present
  absent: *debian-absent
  os-release:
    "11": |
      PRETTY_NAME="Debian GNU/Linux 11 (bullseye)"
      NAME="Debian GNU/Linux"
      VERSION_ID="11"
      VERSION="11 (bullseye)"
      VERSION_CODENAME=bullseye
      ID=debian
      HOME_URL="https://www.debian.org/"
      SUPPORT_URL="https://www.debian.org/support"
      BUG_REPORT_URL="https://bugs.debian.org/"
    "12": |
      PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
      NAME="Debian GNU/Linux"
      VERSION_ID="12"
      VERSION="12 (bookworm)"
      VERSION_CODENAME=bookworm
      ID=debian
      HOME_URL="https://www.debian.org/"
      SUPPORT_URL="https://www.debian.org/support"
      BUG_REPORT_URL="https://bugs.debian.org/"
    "13": |
      PRETTY_NAME="Debian GNU/Linux 13 (trixie)"
      NAME="Debian GNU/Linux"
      VERSION_ID="13"
      VERSION="13 (trixie)"
      VERSION_CODENAME=trixie
      DEBIAN_VERSION_FULL=13.*
      ID=debian
      HOME_URL="https://www.debian.org/"
      SUPPORT_URL="https://www.debian.org/support"
      BUG_REPORT_URL="https://bugs.debian.org/"

# These also come as images that ostree boots, under the same name.
rhel:
  present: &redhat-present [/etc/redhat-release, /run/systemd/system]
  absent: &redhat-absent
    [/etc/alpine-release, /etc/arch-release, /etc/debian_version, /etc/gentoo-release, /etc/SuSE-release]
  os-release: "*\nID=\"rhel\"\n*"
rocky: {present: *redhat-present, absent: *redhat-absent, os-release: "*\nID=\"rocky\"\n*"}
alma: {present: *redhat-present, absent: *redhat-absent, os-release: "*\nID=\"almalinux\"\n*"}
centos-stream: {present: *redhat-present, absent: *redhat-absent, os-release: "*\nID=\"centos\"\n*"}
oracle: {present: *redhat-present, absent: *redhat-absent, os-release: "*\nID=\"ol\"\n*"}
fedora:
  present: [/etc/fedora-release, /etc/redhat-release, /run/systemd/system]
  absent: *redhat-absent
  os-release: "*\nID=fedora\n*"

sles:
  present: [/run/systemd/system]
  absent: &suse-absent
    [/etc/alpine-release, /etc/arch-release, /etc/debian_version, /etc/gentoo-release, /etc/redhat-release,
     /run/ostree-booted]
  # The editions for SAP and others have their own ID.
  os-release: "*"
opensuse-leap: {present: [/run/systemd/system], absent: *suse-absent, os-release: "*\nID=\"opensuse-leap\"\n*"}
amazon:
  present: [/etc/system-release, /run/systemd/system]
  absent: [/etc/alpine-release, /etc/arch-release, /etc/debian_version, /etc/gentoo-release, /run/ostree-booted]
  os-release: "*\nID=\"amzn\"\n*"
alpine:
  present: [/etc/alpine-release]
  absent:
    [/etc/arch-release, /etc/debian_version, /etc/gentoo-release, /etc/redhat-release, /run/ostree-booted,
     /run/systemd/system]
  os-release: "*\nID=alpine\n*"
