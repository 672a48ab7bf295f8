// SPDX-License-Identifier: MIT
/* What doctor checks on this node. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/doctor.h"
#include "daemon/jobs/account.h"
#include "daemon/files.h"
#include "daemon/peers/tls.h"
#include "worker/gpu_files.h"

/* With less, RDMA cannot keep full windows in flight. */
#define GOOD_MEMLOCK (8 * MiB)
/* Where MLNX_OFED and DOCA keep the headers of their RDMA stack. */
#define VENDOR_STACK "/usr/src/ofa_kernel"
#define SYSLOG_ACTION_READ_ALL 3

void find(struct doctor *doctor, enum verdict verdict, const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "fault" };
	char text[CONFIG_ERROR_SIZE];
	json_object *finding;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	text_make_plain(text);
	doctor->faulty |= verdict == FAULT;
	if (!doctor->findings) {
		printf("%-7s  %-13s  %s\n", words[verdict], doctor->subject, text);
		fflush(stdout);
		return;
	}
	finding = json_item(doctor->findings);
	json_text(finding, "subject", doctor->subject);
	json_text(finding, "verdict", words[verdict]);
	json_text(finding, "text", text);
}

static void check_config(struct doctor *doctor, const char *path)
{
	char error[CONFIG_ERROR_SIZE];

	doctor->subject = "configuration";
	doctor->config = config_create();
	if (config_load(doctor->config, path, error)) {
		find(doctor, GOOD, "%s lists %u nodes", path, doctor->config->node_count);
		return;
	}
	find(doctor, access(path, R_OK) && errno == EACCES ? WARNING : FAULT, "%s", error);
	free(doctor->config);
	doctor->config = NULL;
}

static void check_key(struct doctor *doctor)
{
	const char *path = doctor->config->key;
	struct reason reason;
	struct stat status;
	struct key key;

	doctor->subject = "key";
	if (geteuid() &&
	    (stat(path, &status) ? errno == EACCES :
				   status.st_uid != geteuid() && !(status.st_mode & 077)))
		find(doctor, GOOD, "%s is closed to this user; its owner can check the rest", path);
	else if (key_load(&key, path, &reason))
		find(doctor, FAULT, "%s", reason.text);
	else
		find(doctor, GOOD, "%s is valid and private", path);
	explicit_bzero(&key, sizeof(key));
}

static bool runs_with(const struct doctor *doctor, const char *name)
{
	const struct view_node *node;

	vector_for_each(node, &doctor->view.nodes)
		if (!strcmp(node->name, name))
			return true;
	return false;
}

static void check_daemon(struct doctor *doctor)
{
	const struct config *config = doctor->config;
	struct reason reason;
	bool current;

	doctor->subject = "daemon";
	if (view_try_open(&doctor->view, &reason)) {
		find(doctor, FAULT, "%s", reason.text);
		return;
	}
	doctor->self = view_self(&doctor->view);
	find(doctor, GOOD, "snucld answers as %s", doctor->self->name);
	if (!config)
		return;
	current = config->node_count == doctor->view.nodes.count;
	for (unsigned int i = 0; i < config->node_count; i++)
		current &= runs_with(doctor, config->nodes[i].name);
	if (!current)
		find(doctor, WARNING, "its nodes are not those of the file; run snuclctl reload");
}

/* Most systems show the kernel's log only to root. */
static bool kernel_has_said(const char *text)
{
	char *log = must(calloc(MiB + 1, 1));
	bool found = klogctl(SYSLOG_ACTION_READ_ALL, log, MiB) > 0 && strstr(log, text);

	free(log);
	return found;
}

static void explain_missing_module(struct doctor *doctor)
{
	if (kernel_has_said("snucl: disagrees about version of symbol ib_") ||
	    kernel_has_said("snucl: disagrees about version of symbol rdma_"))
		find(doctor, FAULT,
		     "snucl.ko was built for another RDMA stack than the one that is loaded, as after installing MLNX_OFED or DOCA; with that stack's headers in %s, run dkms remove and dkms install on snucl/%s, and restart snucld",
		     VENDOR_STACK, SNUCL_VERSION);
	else if (!access(VENDOR_STACK, F_OK))
		find(doctor, WARNING,
		     "snucl.ko is not loaded, and MLNX_OFED or DOCA is installed; if snucl-dkms came first, run dkms remove and dkms install on snucl/%s, then modprobe snucl, and restart snucld",
		     SNUCL_VERSION);
	else
		find(doctor, WARNING,
		     "snucl.ko is not loaded, so there is no RDMA and no /dev/snucl; install snucl-dkms and the kernel's headers, run modprobe snucl, and restart snucld");
}

static void check_module(struct doctor *doctor)
{
	doctor->subject = "module";
	if (access("/sys/module/snucl", F_OK))
		explain_missing_module(doctor);
	else if (doctor->self && !doctor->self->status.uses_module)
		find(doctor, getenv("SNUCL_SOCKET") ? WARNING : FAULT,
		     "snucl.ko is loaded but snucld does not use it; restart snucld as root");
	else
		find(doctor, GOOD, "snucl.ko is loaded");
}

static void check_encryption(struct doctor *doctor)
{
	enum kernel_tls tls = tls_probe_kernel();
	struct reason reason;

	doctor->subject = "encryption";
	if (tls_check_policy(&reason))
		find(doctor, FAULT, "%s", reason.text);
	else if (tls == KERNEL_TLS_USABLE)
		find(doctor, GOOD, "the kernel has TLS");
	else if (doctor->config && doctor->config->encrypt == ENCRYPT_NEVER)
		find(doctor, GOOD, "turned off by encrypt = never");
	else if (tls == KERNEL_TLS_LACKS_CIPHER)
		find(doctor, WARNING,
		     "the kernel's TLS has no ChaCha20-Poly1305, so TCP to other hosts is refused; use Linux 5.11 or later, or on a trusted network encrypt = never");
	else
		find(doctor, WARNING,
		     "the kernel has no TLS, so TCP to other hosts is refused; run modprobe tls");
}

static bool listed_in(const struct group *group)
{
	const struct passwd *user = getpwuid(geteuid());

	for (char **name = group->gr_mem; user && *name; name++)
		if (!strcmp(*name, user->pw_name))
			return true;
	return false;
}

static bool check_device_file(struct doctor *doctor, const struct view_device *device, gid_t group)
{
	struct stat status;
	char path[128];
	int file;

	snprintf(path, sizeof(path), "/dev/snucl/by-node/%s/%s", device->desc.node, device->label);
	if (stat(path, &status)) {
		find(doctor, FAULT,
		     "%s is missing; install 70-snucl.rules, and run udevadm trigger", path);
		return false;
	}
	if (status.st_mode & S_IRWXO) {
		find(doctor, FAULT,
		     "every user may open %s, which equals a login on its node; remove the udev rule that opens it up",
		     path);
		return false;
	}
	file = open(path, O_RDWR | O_CLOEXEC);
	if (file < 0 || status.st_gid != group)
		find(doctor, WARNING,
		     "%s is closed to this user or to the group snucl; if that is not meant, check the udev rules and the device cgroup",
		     path);
	if (file >= 0)
		close(file);
	return file >= 0 && status.st_gid == group;
}

/* One finding stands for all files. */
static bool check_device_files(struct doctor *doctor, gid_t group)
{
	const struct view_device *device;
	const struct view_node *node;

	vector_for_each(node, &doctor->view.nodes)
		vector_for_each(device, &node->devices)
			if (device->status.minor >= 0 && !check_device_file(doctor, device, group))
				return false;
	return true;
}

static void check_permissions(struct doctor *doctor)
{
	const struct group *group = getgrnam(ACCESS_GROUP);

	doctor->subject = "permissions";
	if (doctor->self && !doctor->self->status.uses_module)
		find(doctor, GOOD, "this user may use %s", view_socket());
	else if (!group)
		find(doctor, FAULT,
		     "there is no group snucl; run systemd-sysusers, and restart snucld");
	else if (geteuid() && !group_member(group->gr_gid) && getegid() != group->gr_gid)
		find(doctor, FAULT, "%s",
		     listed_in(group) ?
			     "this session began before the user joined the group snucl; log in again" :
			     "this user is not in the group snucl; root can run usermod -aG snucl USER");
	else if (check_device_files(doctor, group->gr_gid))
		find(doctor, GOOD, "this user may open the devices");
}

static void check_registration(struct doctor *doctor)
{
	const char *folder = getenv("OCL_ICD_VENDORS");
	char path[PATH_MAX + 16], library[PATH_MAX];

	if (!folder || !*folder)
		folder = "/etc/OpenCL/vendors";
	snprintf(path, sizeof(path), "%s/snucl.icd", folder);
	if (!file_read(path, library, sizeof(library))) {
		find(doctor, WARNING,
		     "there is no %s, so programs see SnuCL only under snuclrun; run make install",
		     path);
		return;
	}
	library[strcspn(library, "\r\n")] = '\0';
	if (library[0] == '/' && access(library, R_OK))
		find(doctor, FAULT, "%s names %s: %s; install SnuCL again", path, library,
		     strerror(errno));
	else
		find(doctor, GOOD, "SnuCL is registered in %s", folder);
}

static bool has_gpu_behind_files(const struct view_node *node)
{
	const struct view_device *device;

	vector_for_each(device, &node->devices)
		if (device->desc.type == SNUCL_DEVICE_GPU && !strstr(device->desc.vendor, "NVIDIA"))
			return true;
	return false;
}

static void check_gpu_files(struct doctor *doctor)
{
	const struct group *group;
	struct closed_file closed;

	if (!has_gpu_behind_files(doctor->self) || !gpu_files_find_closed(&closed))
		return;
	/* An installed daemon's workers have the groups of a new login. */
	group = getgrgid(closed.gid);
	if (!doctor->self->status.uses_module || !group || !listed_in(group))
		find(doctor, FAULT,
		     "this user may not open %s, which GPUs of AMD and Intel need; root can run usermod -aG %s USER on each such node",
		     closed.path, closed.group);
}

static void check_drivers(struct doctor *doctor)
{
	const struct view_node *self = doctor->self;

	doctor->subject = "drivers";
	if (self && self->problem.text[0])
		find(doctor, FAULT, "%s", self->problem.text);
	else if (self)
		find(doctor, GOOD, "devices on this node: %zu", self->devices.count);
	if (self)
		check_gpu_files(doctor);
	check_registration(doctor);
}

static unsigned int count_rdma_ports(unsigned int *active)
{
	unsigned int count = 0;
	char state[32];
	glob_t ports;

	*active = 0;
	if (glob("/sys/class/infiniband/*/ports/*/state", 0, NULL, &ports))
		return 0;
	for (; count < ports.gl_pathc; count++)
		*active += file_read(ports.gl_pathv[count], state, sizeof(state)) &&
			   strstr(state, "ACTIVE");
	globfree(&ports);
	return count;
}

static void check_rdma(struct doctor *doctor)
{
	unsigned int active, ports = count_rdma_ports(&active);
	const struct config *config = doctor->config;
	const struct view_node *node;
	struct rlimit memlock;
	bool by_rdma = false;

	doctor->subject = "rdma";
	if (config && (config->transport == TRANSPORT_TCP || config->encrypt == ENCRYPT_ALWAYS)) {
		find(doctor, GOOD, "turned off in the configuration");
		return;
	}
	if (!ports) {
		find(doctor, GOOD, "no adapter, so channels use TCP");
		return;
	}
	find(doctor, active ? GOOD : WARNING, "%u of %u ports are active%s", active, ports,
	     active ? "" : "; check the cable and the subnet manager");
	if (!getrlimit(RLIMIT_MEMLOCK, &memlock) && memlock.rlim_cur < GOOD_MEMLOCK)
		find(doctor, WARNING,
		     "this user may lock only %lu KiB, which slows or stops RDMA; raise ulimit -l to 8192",
		     memlock.rlim_cur / KiB);
	vector_for_each(node, &doctor->view.nodes) {
		const struct view_device *first = node->devices.items;

		by_rdma |= node->devices.count && first->desc.transport == SNUCL_TRANSPORT_RDMA;
		if (active && node->devices.count && first->desc.transport == SNUCL_TRANSPORT_TCP &&
		    !node->status.rdma_problem.text[0])
			find(doctor, WARNING,
			     "%s is reached by TCP; both nodes need snucl.ko, and addresses in nodes that are on their adapters (on InfiniBand, those of IPoIB)",
			     node->name);
	}
	if (by_rdma)
		find(doctor, GOOD, "RDMA is not encrypted; encrypt = always would use TCP instead");
}

int run_doctor(const struct invocation *invocation)
{
	json_object *top = invocation->json ? must(json_object_new_object()) : NULL;
	struct doctor doctor = { .findings = top ? json_array(top, "findings") : NULL };

	/* The file of a daemon at another socket cannot be guessed, and a private one has none. */
	if (invocation->config || !getenv("SNUCL_SOCKET"))
		check_config(&doctor,
			     invocation->config ? invocation->config : CONFIG_DEFAULT_PATH);
	if (doctor.config)
		check_key(&doctor);
	check_daemon(&doctor);
	check_module(&doctor);
	check_encryption(&doctor);
	check_permissions(&doctor);
	check_drivers(&doctor);
	check_rdma(&doctor);
	if (doctor.self)
		check_cluster(&doctor);

	if (top) {
		json_flag(top, "healthy", !doctor.faulty);
		json_print(top);
	}
	view_close(&doctor.view);
	free(doctor.config);
	return doctor.faulty ? EXIT_FAILURE : EXIT_SUCCESS;
}
