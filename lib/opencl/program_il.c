// SPDX-License-Identifier: MIT
/*
 * Programs from SPIR-V. Specialization constants are written into a copy of
 * the module, so neither snuclc nor a driver has to know of them.
 */
#include <stdlib.h>

#include "program/spirv.h"
#include "opencl/program.h"
#include "opencl/targets.h"

#define TRANSLATION_LIMIT_MS 600000

struct translation {
	struct bytes inquiry;
	struct compiler_run *run;
	struct compiler_answer answer;
};

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size,
				 cl_int *errcode_ret)
{
	const char *fault = il ? spirv_check(il, size) : "is NULL";
	bool some_device_takes_it = false;
	cl_program program;
	cl_int error;
	API_CALL();

	error = handle_check(context, CONTEXT);
	for (cl_uint i = 0; !error && i < context->device_count; i++)
		some_device_takes_it |= device_takes_spirv(context->devices[i]);
	if (!error && !some_device_takes_it)
		error = refuse(CL_INVALID_OPERATION, "no device of the context takes SPIR-V");
	if (!error && fault)
		error = refuse(CL_INVALID_VALUE, "the module %s", fault);
	if (error)
		return created(NULL, error, errcode_ret);
	program = program_create(context, context->device_count, context->devices);
	bytes_append(&program->il, il, size);
	bytes_append(&program->specialized, il, size);
	return created(program, CL_SUCCESS, errcode_ret);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
					  const void *value)
{
	bool some_device_takes_it = false;
	size_t own_size;
	API_CALL();

	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	for (cl_uint i = 0; i < program->device_count; i++)
		some_device_takes_it |= device_takes_spirv(program->devices[i].device);
	if (!some_device_takes_it)
		return refuse(CL_INVALID_OPERATION, "no device of the program takes SPIR-V");
	if (!program->il.size)
		return refuse(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
	own_size = spirv_constant_size(program->il.data, program->il.size, id);
	if (!own_size)
		return refuse(CL_INVALID_SPEC_ID, "the module has no constant %u", id);
	if (!value || size != own_size)
		return refuse(CL_INVALID_VALUE, "constant %u takes %zu bytes", id, own_size);
	spirv_specialize(program->specialized.data, program->specialized.size, id, value);
	return CL_SUCCESS;
}

/* NULL if snuclc has nothing to do. For a driver that takes SPIR-V, it only analyses. */
static const char *target_for(const struct job *job, const struct program_device *entry)
{
	if (!entry->modules.size)
		return NULL;
	if (driver_takes_spirv(entry->device))
		return job->program->context->device_count > 1 ? TARGET_SPIRV : NULL;
	return device_translation(entry->device);
}

/* The index of the entry's translation, which devices with one target share. */
static size_t ask_for_translation(struct bytes *translations, const char *target,
				  const struct job *job, const struct program_device *entry)
{
	struct translation *known;
	struct bytes inquiry = {};

	put_field(&inquiry, TRANSLATION_MAGIC, strlen(TRANSLATION_MAGIC));
	put_string(&inquiry, target);
	put_string(&inquiry, job->options ? job->options : "");
	bytes_append(&inquiry, entry->modules.data, entry->modules.size);
	bytes_for_each(known, translations) {
		if (known->inquiry.size == inquiry.size &&
		    !memcmp(known->inquiry.data, inquiry.data, inquiry.size)) {
			bytes_free(&inquiry);
			return known - (struct translation *)translations->data;
		}
	}
	bytes_push(translations, struct translation, (struct translation){ .inquiry = inquiry });
	return bytes_count(translations, struct translation) - 1;
}

static void run_translations(struct bytes *translations)
{
	struct translation *each;

	runtime_unlock();
	bytes_for_each(each, translations) {
		struct bytes copy = {};

		bytes_append(&copy, each->inquiry.data, each->inquiry.size);
		each->run = compiler_start(copy, TRANSLATION_LIMIT_MS);
	}
	bytes_for_each(each, translations)
		each->answer = compiler_finish(each->run);
	runtime_lock();
}

static void refuse_entry(struct job *job, struct program_device *entry, const char *log)
{
	job_begin_entry(job, entry, build_refused(job_failure(job), log));
}

static void start_translated(struct job *job, struct program_device *entry, const char *target,
			     const struct compiler_answer *answer)
{
	struct bytes *code = &entry->given.driver;
	struct reader modules = reader_of(entry->modules.data, entry->modules.size);
	const char *module;
	size_t size;

	if (answer && answer->output.size &&
	    binary_unpack(&entry->given, answer->output.data, answer->output.size,
			  (const char *const[]){ target, NULL }))
		binary_free(&entry->given);
	if (!code->size && driver_takes_spirv(entry->device)) {
		module = take_blob(&modules, &size);
		bytes_append(code, module, size);
	}
	if (code->size)
		job_start_entry(job, entry,
				&(struct build_input){ BUILD_EXECUTABLE, job->options,
						       .binary = code,
						       .silent = entry->given.silent });
	else if (answer)
		refuse_entry(job, entry,
			     answer->log.size ? answer->log.data :
						"SnuCL: snuclc's answer is damaged\n");
	else
		refuse_entry(job, entry, "SnuCL: there is no way to run SPIR-V on this device\n");
}

void job_start_modules(struct job *job)
{
	size_t count = bytes_count(&job->entries, struct program_device *);
	struct program_device **entries = (struct program_device **)job->entries.data;
	struct choice {
		const char *target;
		size_t translation;
	} *choices = must_zalloc(count * sizeof(*choices));
	struct bytes translations = {};
	struct translation *each;

	for (size_t i = 0; i < count; i++) {
		choices[i].target = target_for(job, entries[i]);
		if (choices[i].target)
			choices[i].translation = ask_for_translation(
				&translations, choices[i].target, job, entries[i]);
	}
	run_translations(&translations);
	each = (struct translation *)translations.data;
	for (size_t i = 0; i < count; i++) {
		if (entries[i]->modules.size)
			start_translated(job, entries[i], choices[i].target,
					 choices[i].target ? &each[choices[i].translation].answer :
							     NULL);
		bytes_free(&entries[i]->modules);
	}
	bytes_for_each(each, &translations) {
		bytes_free(&each->inquiry);
		compiler_answer_free(&each->answer);
	}
	bytes_free(&translations);
	free(choices);
}

void job_start_il(struct job *job)
{
	const struct bytes *module = &job->program->specialized;
	struct program_device **entry;

	bytes_for_each(entry, &job->entries) {
		struct bytes *modules = &(*entry)->modules;

		binary_free(&(*entry)->given);
		if (job->step == BUILD_COMPILE && driver_takes_spirv((*entry)->device)) {
			job_start_entry(
				job, *entry,
				&(struct build_input){ job->step, job->options, .binary = module });
			continue;
		}
		put_blob(modules, module->data, module->size);
		if (job->step == BUILD_COMPILE && device_translation((*entry)->device))
			job_begin_entry(
				job, *entry,
				build_of_modules(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, modules));
	}
	job_start_modules(job);
}

bool job_link_modules(struct job *job, struct program_device *entry, struct build *const *inputs,
		      size_t count)
{
	size_t with_modules = 0;

	for (size_t i = 0; i < count; i++)
		with_modules += inputs[i]->modules.size > 0;
	if (!with_modules)
		return false;
	if (with_modules < count) {
		refuse_entry(job, entry, "SnuCL: on this device, SPIR-V links only with SPIR-V\n");
		return true;
	}
	for (size_t i = 0; i < count; i++)
		bytes_append(&entry->modules, inputs[i]->modules.data, inputs[i]->modules.size);
	if (job->options && strstr(job->options, "-create-library"))
		job_begin_entry(job, entry,
				build_of_modules(CL_PROGRAM_BINARY_TYPE_LIBRARY, &entry->modules));
	return true;
}
