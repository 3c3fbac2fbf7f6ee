import { context, ROOT_CONTEXT, type Span, SpanKind, trace } from "@opentelemetry/api";
import { OTLPExporterBase } from "@opentelemetry/otlp-exporter-base";
import { createOtlpHttpExportDelegate, httpAgentFactoryFromOptions } from "@opentelemetry/otlp-exporter-base/node-http";
import { ProtobufTraceSerializer, TraceExporterMetricsHelper } from "@opentelemetry/otlp-transformer";
import { core, resources, tracing } from "@opentelemetry/sdk-node";
import { DEFAULT_URL } from "../core/attributes.js";
import { messageOf } from "../core/errors.js";
import type { ClientOptions } from "./options.js";
import { ignore } from "./safely.js";

const EXPORT_TIMEOUT_MS = 5000;
const BATCH = { maxExportBatchSize: 200, maxQueueSize: 10_000, scheduledDelayMillis: 500 };
const LIMITS = { attributeValueLengthLimit: Number.POSITIVE_INFINITY, attributeCountLimit: 128 };

const providers = new Map<string, tracing.BasicTracerProvider>();

/**
 * Starts a child of the active span on a provider of our own, which is never registered. So the application's sampler
 * does not thin these spans, and its exporters never see their literals.
 */
export function startSpan(options: ClientOptions, parent = context.active()): Span {
  const parentSpan = trace.getSpanContext(parent);
  const onlyParent = parentSpan ? trace.setSpanContext(ROOT_CONTEXT, parentSpan) : ROOT_CONTEXT;
  return providerFor(options).getTracer("prunewatch").startSpan("SELECT", { kind: SpanKind.CLIENT }, onlyParent);
}

export async function flushSpans(): Promise<void> {
  const closing = [...providers.values()];
  providers.clear();
  await Promise.all(closing.map((provider) => provider.shutdown().catch(ignore)));
}

function providerFor(options: ClientOptions): tracing.BasicTracerProvider {
  const { url = process.env.PRUNEWATCH_URL || DEFAULT_URL, token = process.env.PRUNEWATCH_TOKEN } = options;
  const key = `${url}\n${token}\n${options.serviceName}`;
  const provider =
    providers.get(key) ??
    new tracing.BasicTracerProvider({
      resource: resources
        .defaultResource()
        .merge(resources.detectResources({ detectors: [resources.envDetector] }))
        .merge(resources.resourceFromAttributes({ "service.name": options.serviceName })),
      sampler: new tracing.AlwaysOnSampler(),
      spanLimits: LIMITS,
      spanProcessors: [new tracing.BatchSpanProcessor(new CollectorExporter(url, token), BATCH)],
    });
  providers.set(key, provider);
  return provider;
}

/** The stock exporter would read `OTEL_EXPORTER_OTLP_HEADERS`, and hand another vendor's API key to the collector. */
class CollectorExporter extends OTLPExporterBase<tracing.ReadableSpan[]> implements tracing.SpanExporter {
  private isFailing = false;

  constructor(url: string, token: string | undefined) {
    const headers = { "Content-Type": "application/x-protobuf", ...(token && { Authorization: `Bearer ${token}` }) };
    const configuration = {
      url: url.replace(/(\/v1\/traces)?\/*$/, "/v1/traces"),
      headers: async () => ({ ...headers }),
      agentFactory: httpAgentFactoryFromOptions({ keepAlive: true }),
      compression: "none" as const,
      timeoutMillis: EXPORT_TIMEOUT_MS,
      concurrencyLimit: BATCH.maxQueueSize / BATCH.maxExportBatchSize + 1,
    };
    const name = "otlp_http_span_exporter";
    super(
      createOtlpHttpExportDelegate(configuration, ProtobufTraceSerializer, name, TraceExporterMetricsHelper, undefined),
    );
  }

  /** A failure is told once per outage, and kept from the application's own OpenTelemetry error handler. */
  override export(spans: tracing.ReadableSpan[], done: (result: core.ExportResult) => void): void {
    super.export(spans, ({ code, error }) => {
      const failed = code === core.ExportResultCode.FAILED;
      if (failed && !this.isFailing) process.emitWarning(`spans are being dropped: ${messageOf(error)}`, "prunewatch");
      this.isFailing = failed;
      done({ code: core.ExportResultCode.SUCCESS });
    });
  }
}
