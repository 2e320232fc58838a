"""Drives every webhook route of the API Pix with a client that was written for a bank, and leaves one webhook."""

import sys

client, origin, client_id, client_secret, chave, url, certificate = sys.argv[1:]
BASE = f"{origin}/api/pix"
ALL_TIME = {"inicio": "2020-01-01T00:00:00Z", "fim": "2100-01-01T00:00:00Z"}


def efipay():
    from efipay import EfiPay
    from efipay.constants import Constants

    Constants.APIS["PIX"]["URL"] = {"sandbox": BASE, "production": BASE}
    api = EfiPay({"client_id": client_id, "client_secret": client_secret, "sandbox": True, "certificate": certificate})
    body = {"webhookUrl": url}
    for key in [chave, "pix@shop.example"]:
        api.pix_config_webhook(params={"chave": key}, body=body)
        assert api.pix_detail_webhook(params={"chave": key})["chave"] == key
    api.pix_delete_webhook(params={"chave": "pix@shop.example"})
    assert [one["chave"] for one in api.pix_list_webhook(params=ALL_TIME)["webhooks"]] == [chave]
    for family in ["recurrence_automatic", "automatic_charge"]:
        getattr(api, f"pix_config_webhook_{family}")(body=body)
        assert getattr(api, f"pix_list_webhook_{family}")()["webhookUrl"] == url
        getattr(api, f"pix_delete_webhook_{family}")()
        assert getattr(api, f"pix_list_webhook_{family}")()["status"] == 404


def pypix():
    from pypix_api.auth.oauth2 import OAuth2Client
    from pypix_api.banks.sicredi import SicrediPixAPI

    class Pixhook(SicrediPixAPI):
        BASE_URL = f"{BASE}/v2"
        TOKEN_URL = f"{BASE}/oauth/token"

        def _endpoint_url(self, path):
            return self.BASE_URL + path

    # Only the token's client is in sandbox mode, which lets it do without a certificate.
    api = Pixhook(OAuth2Client(Pixhook.TOKEN_URL, client_id, client_secret=client_secret, sandbox_mode=True))
    for key in [chave, "pix@shop.example"]:
        api.configurar_webhook(key, url)
        assert api.consultar_webhook(key)["chave"] == key
    assert api.excluir_webhook("pix@shop.example")
    assert [one["chave"] for one in api.listar_webhooks(**ALL_TIME)["webhooks"]] == [chave]
    for family in ["rec", "cobr"]:
        getattr(api, f"configurar_webhook_{family}")(url)
        assert getattr(api, f"consultar_webhook_{family}")()["webhookUrl"] == url
        assert getattr(api, f"excluir_webhook_{family}")()


{"efipay": efipay, "pypix": pypix}[client]()
