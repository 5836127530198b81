# The id of each step of steps.yaml, by version. To add to it, run `python -m tests.support.released`.
adopt: {1: adopt-49d1ca7168d131346e579a65df2a00ad}
adopt a folder: {1: adopt-7fe4758054bf9aefa6ab5264a400892e}
affinity: {1: affinity-f1ea517963abbe31f5668f6f341c6268}
anneal: {1: anneal-f26f1e74ecdcac8e481a4689a9e2845d}
anneal again: {1: anneal-ddfb73359052fe717ca520da5352386c}
anneal experts: {1: anneal-040b6d52850f5858ddeb22e9fce0c7da}
assemble: {1: assemble-c7501fa5bbe0b8f3aff285bce8223860}
assess: {1: assess-a559c242c7affa11e67af08c290a24b1}
assign: {1: assign-99624d6d37a679b7b46f891dfd9052e1}
benchmark: {1: benchmark-9389aaef207a61cd5b6e9f907be1eb53}
calibrate: {1: calibrate-4183aea40360a95d522de7927901b3a2}
census: {1: census-89d262f7918d4ca2a34f59c817e4a462, 2: census-e6a9b23bb00270b0457d9ece26ea0a29}
classify: {1: classify-fea52c5101863fc8dbe7c1fa3a159294}
collate: {1: collate-5c105f0df6198ea61ca1518fe50dbdc3}
collect: {1: collect-00bb6b13af439cba2d7bb5db0abb115d}
contrast: {1: contrast-9b502029bf09dd5fee9c0d238abe0c9e}
convert: {1: convert-89470d1461ab6006aab9a19da5bf170c}
cover: {1: cover-d35207d59a73df423e3a2b4ab96c1a0c}
cut: {1: cut-b762edaec3a7599beecf70af7ccd66fc}
deal: {1: deal-e7609d861c90da71e53150ee98a6e039}
decks: {1: decks-b96888af348ea4a68771588e318935d6}
decks of general data: {1: decks-5a5c48845d58c435a046edcc9122eaae}
decks with chosen documents: {1: decks-c6ac8889f8ea0c08bf06f11882b6a84f}
decode: {1: decode-7a1533af44c4a961aee4f72235d3618b}
deliver: {2: deliver-234b589f248e28dc306199e2e3be897c}
domains: {1: domains-57833fd31ff48c3198fce495b055454e}
embed: {1: embed-3a193c1ab59d73cd6969b94f09c1070e}
embed with a folder: {1: embed-7678f816a9d3c54da9736ed64b734f4e}
embed with options: {1: embed-4f028e79699a816a8c96dff135344893}
enrol: {1: enrol-aa2aceef50b8b520d5ca9972947404c3}
evaluate: {1: evaluate-7aa255f1a7b4a294344003255ecfb817}
explain: {1: explain-8da2f89cf0d51d0f02fef290dbd78f53}
export: {3: export-2bd8eec7e9599880aa7489ffc54c2d6e}
extract: {1: extract-f622fd3aec3b8cbc291ee037c9d9c341}
fit: {1: fit-f612c89ab4dc80bdea36eb008a73b478}
gather: {1: gather-dffeea6a7c0a0a2079cf0ad9f10e9d60}
gauge: {1: gauge-cb6806c463b2a9aed35b79a4e48e00a6}
grade: {1: grade-0275d190af21c00ba6504b0c3431bf5d}
grade with comet: {1: grade-266fbcfe1a3c786f3b55cf7444f7b003}
histogram: {1: histogram-8d0d51b4abf5462304dd301c0daaf716}
imitate: {1: imitate-cefab586f5a24a7902ee9b9344d02088}
initialise: {1: initialise-0073fdf665daccbf398839fe05c3dfd8}
initialise like a checkpoint: {1: initialise-9d64e5e860b5d17a883fea3fc3f13b7e}
inspect: {1: inspect-51ac2bead4687299b00f30724483c474}
judge: {2: judge-ff394014eef332beea127c7aa7d01eca}
kinship: {1: kinship-00025826aa7d09d9c9438d5b0cb27cea, 2: kinship-78768312717e6558561e252b051d0653}
label: {1: label-2ed47b87f5cc6a064551ab5b3f5c7518}
mark: {1: mark-db6c1d7d09dfa35eb2d75d3457d27a87}
match: {1: match-d98c59d76a2888b807f5b9e40c408e9a}
merge: {1: merge-9609fbbd839ed40987bb271e514652eb}
merge as before: {1: merge-2ece945f192988e28b8f145c4484470f}
merge by distance: {1: merge-4477753d1bd1440d4eebd59951e2f161}
narrow: {1: narrow-edf79d677102193a4af9c7225294f4ca}
outsource: {1: outsource-a15ccc677f149c94493db95574357f3d}
outsource to a command: {1: outsource-8b7fbebc260e382b1c71d4fd06fa0ded}
pack: {1: pack-6243c663e1db3b52ac425faadfd8c6c3}
pick: {1: pick-d3f90b29af5fdf1dfd14db072a45771a}
pretrain: {1: pretrain-f56cdb47a67812ef2e5f255580d83ae6}
pretrain qwen3: {1: pretrain-a73a791c082b6ce952785b2b44769d10}
propose: {1: propose-b24042751dde4f19643d1d56b06d4dea}
propose after a change: {1: propose-0c8001d8f22259b33e6f4e28697c8891}
quantiles: {1: quantiles-f1604cddb44cfa9205a988ebd3756b55}
quantise: {1: quantise-33de96c4f9c29585ea68c94d3db92f0e}
rate: {1: rate-1f6317173eb336e1938c1cd601ea7238}
receive: {1: receive-91d5855552254acec11642db3587dd9f}
remember: {1: remember-c881111098bedb8be4ef4ac4cd500da9}
resolve: {1: resolve-c933cb1be5db46b6cda7ab21efa2238c}
resolve an arm: {1: resolve-3615fc4c616746788cb2d3651497fba1}
retrieve: {1: retrieve-1fd8681a5f94215768b929cadb858985}
sample: {1: sample-acdf71b3c880679565ea5eed91a4a506}
scan: {1: scan-ca8a3371256cbe53f9bf086d2cc00f3d}
scan of a named source: {1: scan-ed2e22cf0e003ac365d71f3793fd6b13}
scan with columns: {1: scan-9fb97b73a7456cf9d0bff601cd33d3f8}
scatter: {1: scatter-7c6b4d461a892abcfa505b9464c3f2cb}
score: {1: score-2a58a0da3d2cde406cddd505e5157c01}
screen: {1: screen-6d77b09184f0e49a2f00d55bcb9fa7d8, 2: screen-64f63096c7da58ff74df6e45d9c1b538}
select: {1: select-c7ee991213dfb05bdc13e09eb543056d}
settle: {1: settle-63a1e700cd62ebe3fb55634fcfdf0005}
shortlist: {1: shortlist-4a935cdc26f2bce4ed3a3e1a99ee48bb}
sieve: {1: sieve-bcc9dae2ecd970ebc076b3211fb41af4}
sift: {1: sift-0e2ae1d100672d1d2f150d396ea84190}
split: {1: split-891fd0ee6038a8f285436365fe810d57, 2: split-425ad1eae3c7edae21535b865edf6e2f}
split by the harness: {1: split-c4b9b10637fff1b6017ee877191efc94, 2: split-b49788de024fefb3d528c2a449b64f28}
split of a suite's task: {2: split-a81b6e7850a4f165a0907ee7d8d99b01}
spread: {1: spread-03d66d7707507dc97306739237b93855}
stack: {1: stack-a7a270600cba7d85b0e2eb1411be2278}
tabulate: {1: tabulate-aed4903db8ac68a4df209d07fe9b8131}
tokenise: {1: tokenise-434a892009cc1ad9d22b948385867070}
tokenizer: {1: tokenizer-89b1b4bf7a737bae52c29c19dcca3f50}
transfer: {1: transfer-6e93756978a9b0575a9a0d0f0d528f09}
translate: {1: translate-ae94a286ae95344d6b61fc4e4e92e385, 2: translate-8c9895eb4bcb4c899fc4e5615e04fd98}
translate by sentence: {1: translate-1fb28ae99e440b314cdb3ba2510d105a, 2: translate-7536adb2c0ace152d57834d99e03029c}
verify: {2: verify-2f90af600778d489085aa4ded044bed6}
weigh: {1: weigh-1de53fdce43e4fb6405964df688cb4e2}
winnow: {1: winnow-745aea7eeed99bbfe452c7be5bfbf7e1}
withhold: {1: withhold-5f7572f5659b68eb2f004238c65910b4}
