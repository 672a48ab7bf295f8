/* SPDX-License-Identifier: MIT */
/* The control file of snucl.ko. Calls that can fail return a negative errno. */
#ifndef SNUCL_DAEMON_MODULE_H
#define SNUCL_DAEMON_MODULE_H

#include "daemon/address.h"
#include "daemon/log.h"

#define MODULE_CONTROL "/dev/snucl/control"

/* Until this succeeds the daemon uses the socket fabric. */
int module_open(void);
void module_close(void);
bool module_present(void);
/* Readable when there is a struct snucl_request, and urgent when there is an event. */
int module_control(void);
bool module_take_event(struct snucl_event *event);
/* Bounds an application's wait for us, in case we are stopped. */
void module_set_timeout(unsigned int seconds);

int module_add_device(const struct snucl_device_desc *desc, const void *info);
void module_remove_device(int minor);
void module_set_condition(const struct snucl_condition *condition);
/* Blocks if it dials by RDMA; any thread may call it. */
int module_create_channel(const struct snucl_channel_setup *setup);
/* With an @id of 0, all channels of @link. */
void module_hang_up(uint64_t link, uint64_t id);
bool module_worker_is_held(const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker);
int module_answer(uint64_t id, int channel, int error, const char *reason);

struct snucl_address module_address(const union address *address);
int module_listen_rdma(const union address *address);
/* Repeats those calls: a listener on an adapter's own address goes with that adapter. */
void module_listen_again(void);
/* True once some module_listen_rdma() has succeeded. */
bool module_listens_rdma(void);
/* Blocks; any thread may call it. */
bool module_reaches_by_rdma(const union address *address);

#endif
