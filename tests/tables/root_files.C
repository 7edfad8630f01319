// Writes what only ROOT itself can: leaf lists, vector branches, split objects and an RNTuple's nested fields.
void root_files(const char* path) {
    TFile file(path, "RECREATE");
    TTree tree("tree", "");
    struct {
        double mass;
        int charge;
    } pair;
    int n = 0;
    float hits[8][2];
    short grid[2][3];
    long wide = 0;
    char name[16];
    std::string title;
    std::vector<float> pt;
    std::vector<bool> passes;
    ROOT::RVec<int> ids;
    std::vector<std::string> nested;
    ROOT::Math::XYZVector point;
    std::vector<ROOT::Math::XYZVector> points;
    tree.Branch("pair", &pair, "mass/D:charge/I");
    tree.Branch("n", &n);
    tree.Branch("hits", hits, "hits[n][2]/F");
    tree.Branch("grid", grid, "grid[2][3]/S");
    tree.Branch("wide", &wide, "wide/G");
    tree.Branch("name", name, "name/C");
    tree.Branch("title", &title);
    tree.Branch("pt", &pt);
    tree.Branch("passes", &passes);
    tree.Branch("ids", &ids);
    tree.Branch("point.", &point);
    tree.Branch("points", &points);
    tree.SetAutoFlush(100);
    TTree odd("odd", "");
    odd.Branch("nested", &nested);

    auto model = ROOT::RNTupleModel::Create();
    auto ntuple_hits = model->MakeField<std::vector<std::array<float, 2>>>("hits");
    auto ntuple_grid = model->MakeField<std::array<std::array<std::int16_t, 3>, 2>>("grid");
    auto ntuple_pair = model->MakeField<std::pair<double, int>>("pair");
    auto ntuple_title = model->MakeField<std::string>("title");
    auto writer = ROOT::RNTupleWriter::Append(std::move(model), "ntuple", file);
    for (int i = 0; i < 250; ++i) {
        pair = {i / 2.0, -i};
        n = i % 4;
        wide = i * 10000000000;
        snprintf(name, sizeof name, "n%d", i % 11);
        title = std::string(i % 3, 'x');
        point.SetXYZ(i, 0, 0);
        pt.assign(n, i);
        passes.assign(n, i % 2 == 0);
        ids = ROOT::RVec<int>(n, i);
        points.assign(n, point);
        ntuple_hits->resize(n);
        for (int k = 0; k < n; ++k) {
            hits[k][0] = i;
            hits[k][1] = k;
            (*ntuple_hits)[k] = {hits[k][0], hits[k][1]};
        }
        for (int k = 0; k < 6; ++k) {
            grid[k / 3][k % 3] = i + k;
            (*ntuple_grid)[k / 3][k % 3] = i + k;
        }
        *ntuple_pair = {pair.mass, pair.charge};
        *ntuple_title = title;
        tree.Fill();
        odd.Fill();
        writer->Fill();
        if (i % 100 == 99) writer->CommitCluster();
    }
    writer.reset();
    file.Write();
}
