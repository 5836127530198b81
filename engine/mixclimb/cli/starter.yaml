# yaml-language-server: $schema={{ schema }}
# A first round on {{ whole | described }}, with models that train in minutes on a laptop.
#   mixclimb plan {{ file }}    shows what it would do
#   mixclimb run {{ file }}     does it; after an edit, only what changed runs again
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: {{ name | quoted }}
spec:
{% macro fields(source) %}
uri: {{ source.uri | quoted }}
textColumn: {{ source.text_column | quoted }}
{% if skip_damaged %}
skipDamaged: true # lines that cannot be read are left out, and counted
{% endif %}
{% if source.domains | length == 1 %}
domainColumn: {{ source.domains[0] | quoted }} # describes the clusters
{% endif %}
{% endmacro %}
{% if sources[0].name %}
  pool:
    sources: # what a mixture weighs; a text that is in two of them counts in the first
      # To split a source by topic, give it clusters: 4. To cut it by its own columns, give it labelColumns or quantiles.
{% for source in sources %}
      - name: {{ source.name | quoted }} # {{ source.extent | described }}
        {{ fields(source) | trim | indent(8) }}
{% if source.label_columns %}
        # labelColumns: [{{ source.label_columns[:3] | map("quoted") | join(", ") }}]
{% endif %}
{% if source.score_columns %}
        # quantiles: {{ "{" }}{{ source.score_columns[0] | quoted }}: 3}
{% endif %}
{% endfor %}
  clustering: # for the sources that are given clusters
{% else %}
  pool: # the corpus to find a mixture of
    {{ fields(sources[0]) | trim | indent(4) }}
  clustering:
{% endif %}
    embedder:
      model: sentence-transformers/all-MiniLM-L6-v2 # for English; paraphrase-multilingual-MiniLM-L12-v2 has 50 languages
      mode: static # the mean of the model's token vectors; full runs the network, which is far slower
    fineClusters: {{ sizes.fine_clusters }}
{% if not sources[0].name %}
    clusters: {{ sizes.clusters }} # what a mixture weighs
{% endif %}
{% if sources[0].name %}
  # To let the search weigh the documents that serve the tasks best, beside your sources:
  # focus: {tokens: {{ sizes.export }}}
{% else %}
  focus: # offers the search the documents that serve the tasks best, beside the clusters
    tokens: {{ sizes.export }} # the run that they are chosen for; the fewer, the better they are
{% endif %}
  evaluation:
    tasks: # what the mixture should be good for; documents that overlap with these are never trained on
{% if sampled %}
      # No --goal was given, so this is a sample of the corpus itself. Put text that you care about in its place.
{% endif %}
{% for task in tasks %}
      - {name: {{ task.name | quoted }}, type: {{ task.type }}, uri: {{ task.uri | quoted }}{% if task.type == "text" %}, textColumn: {{ task.column | quoted }}{% endif %}}
{% endfor %}
    limit: 200 # examples of each task for the search, and as many for the verdicts
  tokenizer:
    vocabulary: 2048
  proxy: # the small model that tries mixtures
    base: {preset: nano, pretrainTokens: {{ sizes.pretraining }}}
    tokens: {{ sizes.proxy }}
  search:
    iterations: [6, 3, 3] # proxy runs; add a number to search for longer
    supplyTokens: {{ sizes.export }} # only mixtures that the export can be built from; more rules out lopsided ones
  target: # the larger model on which the chosen mixture meets its baselines
    # These models are tiny, and so show the way and not what a large one wants. For that, use a preset such as small,
    # or {checkpoint: NAME}, with more tokens and compute: {devices: 8}.
    base: {preset: micro, pretrainTokens: {{ sizes.pretraining }}}
    tokens: {{ sizes.target }}
    baselines: [uniform, natural, affinity]
  export: # the chosen mixture as a data set; raise supplyTokens and any focus.tokens with it, before the search
    uri: {{ export | quoted }}
    tokens: {{ sizes.export }}
    format: jsonl
