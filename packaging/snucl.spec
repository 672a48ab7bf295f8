# SPDX-License-Identifier: MIT
#
# For RHEL 9 and its rebuilds, with EPEL and CRB. `make rpm` builds it.

%{!?llvm_config: %global llvm_config llvm-config}
%global _lto_cflags %{nil}
%global debug_package %{nil}
# The programs and the library find each other as bin and lib, so this is not lib64.
%global snucl_lib %{_prefix}/lib

Name: snucl
Version: %{snucl_version}
Release: 1%{?dist}
Summary: A cluster's GPUs and CPUs as local OpenCL devices
License: MIT
Source0: snucl-%{version}.tar
BuildRequires: gcc make clang llvm-devel gnutls-devel hwloc-devel json-c-devel
BuildRequires: ocl-icd-devel opencl-headers
Requires: clang ocl-icd
Recommends: snucl-dkms = %{version}-%{release}
Requires(post): systemd
Requires(preun): systemd

%description
SnuCL shows an unchanged OpenCL program the devices of all nodes of a cluster.
This package has the OpenCL library, the daemon and the commands. The daemon
starts only once /etc/snucl/snucl.conf exists.

%package dkms
Summary: The kernel module of SnuCL
License: GPL-2.0-only
BuildArch: noarch
Requires: dkms gcc make

%description dkms
The source of snucl.ko, which gives each device a file in /dev/snucl and moves
data by RDMA or TCP. DKMS builds it for each kernel whose kernel-devel is there.

%package devel
Summary: The headers of SnuCL's extensions
Requires: snucl = %{version}-%{release}
Requires: ocl-icd-devel

%description devel
Needed only to build programs that use SnuCL's extensions, such as the collectives.

%prep
%setup -q

%build
%make_build CFLAGS='%{optflags}' LDFLAGS='%{?build_ldflags}' LLVM_CONFIG=%{llvm_config} JSON_LIBS=-ljson-c

%install
make install DESTDIR=%{buildroot} PREFIX=%{_prefix} LLVM_CONFIG=%{llvm_config} JSON_LIBS=-ljson-c
mv %{buildroot}%{snucl_lib}/pkgconfig %{buildroot}%{_datadir}
mkdir -p %{buildroot}%{_sysconfdir}/snucl

# A restart would end the jobs that use this node, so its time is the administrator's choice.
%post
systemd-sysusers %{snucl_lib}/sysusers.d/snucl.conf || :
systemctl daemon-reload 2>/dev/null || :
[ "$1" -gt 1 ] || systemctl --quiet enable snucld.service || :

%preun
[ "$1" -gt 0 ] || systemctl --quiet disable --now snucld.service || :

# On an upgrade the old package's preun comes after the new one's post, but before this.
%posttrans dkms
dkms install snucl/%{version} || :

%preun dkms
dkms remove snucl/%{version} --all || :

%files
%dir %{_sysconfdir}/snucl
%config %{_sysconfdir}/OpenCL/vendors/snucl.icd
%{_bindir}/snucl*
%{snucl_lib}/libsnucl.so.1
%{snucl_lib}/systemd/system/snucld.service
%{snucl_lib}/sysusers.d/snucl.conf
%{snucl_lib}/udev/rules.d/70-snucl.rules
%{_datadir}/bash-completion/completions/snucl*
%{_mandir}/man?/snucl*
%doc %{_datadir}/doc/snucl

%files dkms
%{_prefix}/src/snucl-%{version}

%files devel
%{_includedir}/CL/*
%{snucl_lib}/libsnucl.so
%{_datadir}/pkgconfig/snucl.pc
